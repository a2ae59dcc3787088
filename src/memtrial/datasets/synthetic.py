"""Seeded conversations with planted facts. They exercise the pipeline, and say nothing about real memory."""

import json
import random
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self

from pydantic import Field, model_validator

from memtrial.datasets.locomo import LocomoLayout
from memtrial.datasets.planting import Script, day_of
from memtrial.io.files import sha256_of_text
from memtrial.parts import Count, Index

GENERATOR_OPTIONS = ("seed", "conversations", "sessions")
_NAMES = "Ada Bruno Carmen Dmitri Esra Farid Greta Hugo Imani Jonas Keiko Liam Mira Noor Otto Priya"
_CITIES = "Lisbon Oslo Kyoto Quito Tbilisi Dakar Perth Zagreb Cusco Hanoi Tartu Windhoek"
# The subject of a fact, how its owner states it, how it is asked, and its possible values.
_FACTS = (
    ("cat", "My cat is called {}.", "What is {}'s cat called?", "Pickle Mochi Biscuit Nimbus Ziggy Clover"),
    ("car", "My car is a {}.", "What car does {} drive?", "Volvo Skoda Mazda Fiat Subaru Renault"),
    (
        "instrument",
        "The instrument I play is the {}.",
        "Which instrument does {} play?",
        "oboe cello banjo harp",
    ),
    ("job", "My job? I work as a {}.", "What is {}'s job?", "welder florist surveyor midwife baker pilot"),
    ("sport", "The sport I train for is {}.", "Which sport does {} practise?", "judo rowing fencing curling"),
    ("language", "I study {} in the evenings.", "Which language is {} learning?", "Welsh Tamil Czech Zulu"),
)
_RELATIONS = ("sister", "landlord", "dentist", "cousin")
_OUTINGS = ("a pottery class", "a jazz concert", "the planetarium", "a chess tournament", "the flea market")
_SMALL_TALK = (
    "It has rained all week here.",
    "Sorry for the slow reply, things have been busy.",
    "I finally cleared out the attic.",
    "That sounds lovely, tell me more next time.",
    "I slept badly and need a coffee.",
    "The train was late again this morning.",
    "We should meet up before the summer ends.",
    "I tried a new soup recipe, with mixed results.",
)


class Synthetic(LocomoLayout):
    id = "memtrial.datasets.synthetic.Synthetic"
    id_prefix = "synthetic"
    seed: Index = 0
    conversations: Count = Field(12, le=10_000)
    sessions: Count = Field(8, ge=2, le=1_000)

    @model_validator(mode="after")
    def _generated_or_read(self) -> Self:
        for option in GENERATOR_OPTIONS:
            if self.path and getattr(self, option) != Synthetic.model_fields[option].default:
                raise ValueError(f"{option} would be ignored, since path names a file")
        return self

    def rows(self) -> Iterable[Any]:
        if self.path:
            return super().rows()
        return (_conversation(random.Random(f"{self.seed} {i}"), self.sessions) for i in range(self.conversations))

    def as_json(self) -> str:
        return json.dumps(list(self.rows()), indent=1) + "\n"

    @cached_property
    def sha256(self) -> str:
        return super().sha256 if self.path else sha256_of_text(self.as_json())

    def origin(self) -> dict[str, Any]:
        return super().origin() or self.model_dump(include=set(GENERATOR_OPTIONS))

    def record(self) -> dict[str, Any]:
        # The hash says it all, and is the same whether the data is generated or read back from a file.
        return {
            **{k: v for k, v in super().record().items() if k not in GENERATOR_OPTIONS},
            "synthetic": True,
        }


def _conversation(draw: random.Random, sessions: int) -> dict[str, Any]:
    first, second, *others = draw.sample(_NAMES.split(), 4)
    dates = [datetime(2023, 1, 1, 9) + timedelta(days=draw.randrange(200))]
    for _ in range(sessions - 1):
        dates.append(dates[-1] + timedelta(days=draw.randint(3, 20), minutes=draw.randrange(40)))
    script = Script(draw, [[] for _ in dates])
    outings, cities = draw.sample(_OUTINGS, 2), draw.sample(_CITIES.split(), 4)
    for speaker, friend, other in ((first, second, others[0]), (second, first, others[1])):
        _plant_facts(script, speaker, friend)
        relation, city = draw.choice(_RELATIONS), cities.pop()
        script.ask(
            "two-step",
            f"Where does {speaker}'s {relation} live?",
            (city,),
            script.say(speaker, f"Have I mentioned {other}, my {relation}?"),
            script.say(speaker, f"{other} has gone to live in {city}."),
        )
        script.say(speaker, f"I would love to live in {cities.pop()} one day.")
        outing, session = outings.pop(), draw.randrange(sessions)
        went = script.say(speaker, f"Today I went to {outing}.", session)
        script.ask("date", f"When did {speaker} go to {outing}?", (day_of(dates[session]),), went)
        for session in range(sessions):
            for text in draw.sample(_SMALL_TALK, 4):
                script.say(speaker, text, session)
    return _row(script, dates)


def _plant_facts(script: Script, speaker: str, friend: str) -> None:
    draw = script.random
    for index, (subject, statement, question, values) in enumerate(draw.sample(_FACTS, 5)):
        value, old, decoy = draw.sample(values.split(), 3)
        early, late = script.two_sessions()
        if updated := index < 2:
            script.say(speaker, statement.format(old), early)
        stated = script.say(speaker, ("Things changed. " if updated else "") + statement.format(value), late)
        script.ask("update" if updated else "fact", question.format(speaker), (value,), stated)
        if draw.random() < 0.4:
            script.say(friend, f"{speaker}, ask my neighbour about the {subject}: I keep hearing of {decoy}.")


def _row(script: Script, dates: list[datetime]) -> dict[str, Any]:
    conversation: dict[str, Any] = {}
    for number, (date, lines) in enumerate(zip(dates, script.sessions, strict=True), 1):
        for position, turn in enumerate(lines, 1):
            turn["dia_id"] = f"D{number}:{position}"
        conversation[f"session_{number}_date_time"] = f"{date:%I:%M %p} on {date.day} {date:%B, %Y}"
        conversation[f"session_{number}"] = lines
    qa = [
        {
            "question": question.text,
            "answer": question.golds[0],
            "category": question.category,
            "evidence": [turn["dia_id"] for turn in question.evidence],
        }
        for question in script.questions
    ]
    return {"synthetic": True, "conversation": conversation, "qa": qa}
