"""LongMemEval (Wu et al., 2025): one question about each long history of chats with an assistant."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, Required, Self

from pydantic import Field, field_validator, model_validator
from typing_extensions import TypedDict

from memtrial.datasets.base import Dataset
from memtrial.datasets.histories import Session, chat, session_time, with_date
from memtrial.io.json_rows import json_rows
from memtrial.io.rows import Row, Text, row_errors
from memtrial.pins import Pin
from memtrial.protocols.longmemeval import is_abstention
from memtrial.records import Episode, Question, Turn


class _Message(TypedDict, total=False):  # not a Row, since the largest file has 2.4 million
    role: Required[str]
    content: Required[str]
    has_answer: bool | None


class _Row(Row):
    question_id: Text
    question_type: Text
    question: Text
    answer: Text
    question_date: str | None = None
    answer_session_ids: list[str] = Field(default_factory=list)
    haystack_session_ids: list[str]
    haystack_dates: list[str]
    haystack_sessions: list[list[_Message]]


class LongMemEval(Dataset):
    id = "memtrial.datasets.longmemeval.LongMemEval"

    variant: Literal["s", "m", "oracle"] = Field("s", exclude_if=lambda name: name == "s")  # as in every release
    upstream: dict[str, Pin] = Field(exclude=True)

    @field_validator("variant", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> str:
        return str(value).lower()

    @model_validator(mode="after")
    def _variant_or_path(self) -> Self:
        if self.path and self.variant != "s":
            raise ValueError("variant would be ignored, since path names a file")
        return self

    def pins(self) -> list[Pin]:
        return [self.upstream[self.variant]]

    def read(self) -> Iterator[Episode]:
        seen = set()
        for index, raw in enumerate(json_rows(self.file)):
            with row_errors(self.path or self.name, index + 1):
                row = _Row.model_validate(raw)
                if row.question_id in seen:
                    raise ValueError(f"the question_id {row.question_id} is used twice")
                if not len(row.haystack_session_ids) == len(row.haystack_dates) == len(row.haystack_sessions):
                    raise ValueError("haystack_session_ids, haystack_dates and haystack_sessions differ in length")
                episode = _episode(f"longmemeval_{index}", row)
            seen.add(row.question_id)
            yield episode


def _episode(id: str, row: _Row) -> Episode:
    """Build an episode with its sessions numbered by date. Their own ids would show which ones hold the answer."""
    times = [session_time(date, "%Y/%m/%d (%a) %H:%M") for date in row.haystack_dates]
    entries = zip(times, row.haystack_dates, row.haystack_session_ids, row.haystack_sessions, strict=True)
    sessions, marked, in_answer_sessions = [], [], []
    in_order = sorted(entries, key=lambda entry: (entry[0] or datetime.min).replace(tzinfo=None))
    for number, (time, date, session_id, messages) in enumerate(in_order, 1):
        turns = [Turn(f"{number}:{n}", m["role"], m["content"], time) for n, m in enumerate(messages, 1)]
        sessions.append(Session(date, turns))
        marked += [turn.id for turn, message in zip(turns, messages, strict=True) if message.get("has_answer")]
        in_answer_sessions += [turn.id for turn in turns if session_id in row.answer_session_ids]
    abstention = is_abstention(row.question_id)
    question = Question(
        row.question_id,
        row.question,
        (row.answer,),
        row.question_type,
        evidence=() if abstention else tuple(marked or in_answer_sessions),
        framed=with_date(row.question, row.question_date),
        grading={"abstention": True} if abstention else {},
        date=row.question_date,
    )
    return Episode(id, chat(sessions), (question,))
