"""Brings a user's logs to the wanted length, and weaves the planted lines into them."""

import random
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain

from memtrial.datasets.histories import Session, chat
from memtrial.datasets.planting import Line, day_of
from memtrial.datasets.probes.logs import Conversation
from memtrial.datasets.probes.messages import ASSISTANT, USER, Utterance
from memtrial.datasets.probes.plan import Plan
from memtrial.errors import UsageError
from memtrial.io.text import CHARACTERS_PER_TOKEN, estimate_tokens
from memtrial.protocols.probes import HOW_TO_DECLINE
from memtrial.records import Episode, History, Question, Turn

_REPLIES = ("Noted.", "Got it, thanks.", "Understood.", "All right.", "Okay, thank you.")


def resized(
    draw: random.Random, own: Sequence[Conversation], everyone: Sequence[Conversation], plan: Plan, tokens: int
) -> list[Conversation]:
    """Return about `tokens` of background: the user's own conversations in a seeded order, then borrowed ones.

    The order does not depend on `tokens`, so a longer history holds all of a shorter one.
    """
    kept: list[Conversation] = []
    room = tokens * CHARACTERS_PER_TOKEN
    for time, utterances in chain(draw.sample(own, len(own)), _borrowed(draw, everyone, own, plan)):
        taken = []
        for utterance in utterances:
            if room > 0:
                taken.append(utterance)
                room -= len(utterance.text)
        if taken:
            kept.append(Conversation(time, taken))
        if room <= 0:
            return kept
    raise UsageError(
        f"dataset.history_tokens={tokens}, but the logs of all users together give one of them only "
        f"{estimate_tokens(tokens * CHARACTERS_PER_TOKEN - room):,} tokens. Ask for fewer, or export more logs."
    )


def _borrowed(
    draw: random.Random, everyone: Sequence[Conversation], own: Sequence[Conversation], plan: Plan
) -> Iterator[Conversation]:
    """Yield other users' conversations that touch no planted fact, each moved to a time within the user's own."""
    mine = set(map(id, own))
    for conversation in _shuffled(draw, everyone):
        text = conversation.text.casefold()
        if id(conversation) not in mine and not any(word in text for word in plan.reserved):
            yield conversation._replace(time=plan.times[0] + draw.random() * (plan.times[-1] - plan.times[0]))


def _shuffled(draw: random.Random, items: Sequence[Conversation]) -> Iterator[Conversation]:
    """Shuffle only as far as is read, so that a user costs no more where there are many."""
    moved: dict[int, int] = {}
    for at in range(len(items)):
        chosen = draw.randrange(at, len(items))
        yield items[moved.get(chosen, chosen)]
        moved[chosen] = moved.get(at, at)


def episode(id: str, draw: random.Random, background: Sequence[Conversation], plan: Plan) -> Episode:
    history, turn_ids = _history(draw, background, plan.times, plan.script.sessions)
    neighbour, _ = _history(draw, [], plan.times[-1:], plan.neighbour.sessions)
    questions = tuple(
        Question(
            f"{id}_q{number}",
            question.text,
            question.golds,
            question.category,
            tuple(turn_ids[line["text"]] for line in question.evidence),
            question.text + HOW_TO_DECLINE,  # on every kind, so that it gives none away
            question.grading,
        )
        for number, question in enumerate(plan.script.questions, 1)
    )
    return Episode(id, history, questions, neighbour=neighbour if neighbour.turns else None, leaks_in=plan.leaks_in)


def _history(
    draw: random.Random, background: Sequence[Conversation], times: Sequence[datetime], planted: Sequence[list[Line]]
) -> tuple[History, dict[str, str]]:
    """Return the history, and each turn's id by its text. Ids count turns, and so do not show which are planted."""
    waiting = dict(zip(times, planted, strict=True))
    woven = [Conversation(time, _woven(draw, said, waiting.pop(time, []))) for time, said in background]
    woven += [Conversation(time, _woven(draw, [], lines)) for time, lines in waiting.items() if lines]
    sessions = [
        Session(
            f"{day_of(time)}, {time:%H:%M}",
            [Turn(f"{number}:{n}", speaker, text, time) for n, (speaker, text) in enumerate(utterances, 1)],
        )
        for number, (time, utterances) in enumerate(sorted(woven, key=lambda conversation: conversation.time), 1)
    ]
    history = chat(sessions)
    return history, {turn.text: turn.id for turn in history.turns}


def _woven(draw: random.Random, said: Sequence[Utterance], lines: Sequence[Line]) -> list[Utterance]:
    """Insert each line with a reply, where the user is about to speak or at the end."""
    gaps = [at for at, utterance in enumerate(said) if utterance.speaker == USER] + [len(said)]
    woven = list(said)
    for at, line in reversed(list(zip(sorted(draw.choices(gaps, k=len(lines))), lines, strict=True))):
        woven[at:at] = [Utterance(line["speaker"], line["text"]), Utterance(ASSISTANT, draw.choice(_REPLIES))]
    return woven
