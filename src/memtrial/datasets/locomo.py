"""LoCoMo (Maharana et al., 2024): long conversations between two people, in dated sessions."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, TypeAdapter

from memtrial.datasets.base import Dataset
from memtrial.datasets.histories import session_time
from memtrial.io.json_rows import json_rows
from memtrial.io.rows import Row, Text, composed, lower_keys, row_errors
from memtrial.protocols.locomo import CATEGORIES
from memtrial.records import Episode, History, Passage, Question, Turn

_SESSION = re.compile(r"session_(\d+)")
_SECONDS_A_TURN = 30
_SIZE, _SIZE_WITH_ADVERSARIAL = 1540, 1986
_ABSTENTIONS = ("Not mentioned", "No information available")


class _Turn(Row):
    speaker: Annotated[str, AfterValidator(composed)]
    text: str
    dia_id: str | None = None
    img_url: Any = None
    blip_caption: str | None = None


class _Question(Row):
    question: Text
    answer: str | None = None
    category: str
    evidence: list[str] | str | None = None


class _Row(Row):
    conversation: dict[str, Any]
    qa: list[_Question]


_SESSIONS = TypeAdapter(dict[str, list[_Turn]])


class LocomoLayout(Dataset):
    """The base of any dataset in the layout of locomo10.json."""

    id_prefix: ClassVar[str]

    def rows(self) -> Iterable[Any]:
        return json_rows(self.file)

    def golds(self, category: str, answer: str | None) -> tuple[str, ...] | None:
        """Return the accepted answers, or None for a question that is left out."""
        return (answer,) if answer and answer.strip() else ()

    def category(self, written: str) -> str:
        return written

    def read(self) -> Iterator[Episode]:
        for index, raw in enumerate(self.rows()):
            episode_id = f"{self.id_prefix}_{index}"
            with row_errors(self.path or self.name, index + 1):
                row = _Row.model_validate(raw)
                history = _history(lower_keys(row.conversation))
                questions = tuple(self._questions(episode_id, row.qa, history))
            yield Episode(episode_id, history, questions)

    def _questions(self, episode_id: str, rows: list[_Question], history: History) -> Iterator[Question]:
        turn_ids = {turn.id for turn in history.turns}
        for index, row in enumerate(rows):
            try:
                category = self.category(row.category.strip())
            except KeyError:
                raise ValueError(f"qa.{index}.category: should be 1 to 5, not {row.category!r}") from None
            golds = self.golds(category, row.answer)
            if golds == ():
                raise ValueError(f"qa.{index}.answer: is missing or empty")
            if golds:
                evidence = _evidence(row.evidence, turn_ids)
                grading = {"abstention": True} if category == "adversarial" else {}
                yield Question(f"{episode_id}_qa{index}", row.question, golds, category, evidence, grading=grading)


class Locomo(LocomoLayout):
    id = "memtrial.datasets.locomo.Locomo"
    id_prefix = "locomo"
    adversarial: bool = False

    def record(self) -> dict[str, Any]:
        larger = {"full_size": _SIZE_WITH_ADVERSARIAL} if self.adversarial and self.full_size == _SIZE else {}
        return super().record() | larger

    def category(self, written: str) -> str:
        name = written.lower()
        return name if name in CATEGORIES.values() else CATEGORIES[name.removesuffix(".0")]

    def golds(self, category: str, answer: str | None) -> tuple[str, ...] | None:
        golds = super().golds(category, answer)
        if category != "adversarial":
            return golds
        return (*_ABSTENTIONS, *(golds or ())) if self.adversarial else None


def _history(conversation: dict[str, Any]) -> History:
    sessions = _SESSIONS.validate_python({k: v for k, v in conversation.items() if _SESSION.fullmatch(k)})
    if not sessions:
        raise ValueError("conversation: has no session_1, session_2, …")
    names = sorted(sessions, key=lambda name: int(name.removeprefix("session_")))
    dates = [str(conversation.get(f"{name}_date_time") or "Unknown") for name in names]
    starts = [session_time(date, "%I:%M %p on %d %B, %Y") for date in dates]
    turns, transcript = [], []
    for name, date, start, following in zip(names, dates, starts, [*starts[1:], None], strict=True):
        number = name.removeprefix("session_")
        transcript.append(Passage(f"=== Session {number} ({date}) ==="))
        step = _seconds_a_turn(len(sessions[name]), start, following)
        for index, row in enumerate(sessions[name]):
            image = f"[{row.speaker} shared an image: {row.blip_caption or 'an image'}] " if row.img_url else ""
            time = start + timedelta(seconds=index * step) if start else None
            turn = Turn(
                row.dia_id or f"D{number}:{index + 1}", row.speaker, image + row.text, time, names.index(name) + 1
            )
            clock = f"[{time:%H:%M:%S}] " if time else ""
            turns.append(turn)
            transcript.append(Passage(f"{clock}{turn.speaker}: {turn.text}", (turn.id,)))
        transcript.append(Passage(""))
    return History(tuple(turns), tuple(transcript))


def _seconds_a_turn(turns: int, start: datetime | None, following: datetime | None) -> float:
    """Return the gap between turns. The published protocol fits a session into 90% of the time until the next."""
    if start and following and following > start and turns > 1:
        return min(_SECONDS_A_TURN, (following - start).total_seconds() * 0.9 / (turns - 1))
    return _SECONDS_A_TURN


def _evidence(written: list[str] | str | None, turn_ids: set[str]) -> tuple[str, ...]:
    """Return the cited turns that exist. The file has forms such as "D8:6; D9:17", "D:11:26" and "D30:05"."""
    cited = re.split(r"[;,\s]+", written if isinstance(written, str) else " ".join(written or ()))
    repaired = (id if id in turn_ids else re.sub(r"^D:?0*(\d+):0*(\d+)$", r"D\1:\2", id) for id in cited)
    return tuple(dict.fromkeys(id for id in repaired if id in turn_ids))
