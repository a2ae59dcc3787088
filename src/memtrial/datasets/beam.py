"""BEAM (Tavakoli et al., 2025): very long chats, with two questions for each of ten abilities."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import AliasChoices, Field, TypeAdapter, model_validator

from memtrial.datasets.base import Dataset
from memtrial.datasets.histories import Session, chat, session_time
from memtrial.errors import UsageError
from memtrial.io.json_rows import json_rows
from memtrial.io.rows import Row, Text, row_errors
from memtrial.parts import Count, is_unset
from memtrial.pins import Pin
from memtrial.records import Episode, History, Question, Turn

_QUESTIONS = "probing_questions/probing_questions.json"
_CHATS = ("chat_trunecated.json", "chat.json")  # the authors read the first if it exists; the spelling is theirs
_GOLD_KEYS = AliasChoices("answer", "ideal_response", "ideal_answer", "ideal_summary", "expected_compliance")


class _Message(Row):
    id: str
    role: str
    content: str
    time_anchor: str | None = None


class _Batch(Row):
    time_anchor: str | None = None
    turns: list[list[_Message]]


class _Question(Row):
    question: Text
    rubric: list[Text] = Field(min_length=1)
    gold: str | None = Field(None, validation_alias=_GOLD_KEYS)
    source_chat_ids: Any = None


_ABILITIES = TypeAdapter(dict[str, list[_Question]])


class Beam(Dataset):
    id = "memtrial.datasets.beam.Beam"

    size: Literal["100K", "500K"] = Field("100K", exclude_if=lambda size: size == "100K")  # as in every release
    conversations: Count | None = Field(None, exclude_if=is_unset)
    url: str = Field(exclude=True)
    hashes: dict[str, str] = Field(exclude=True)  # by path, each chat before its questions

    @model_validator(mode="after")
    def _size_or_path(self) -> Self:
        if self.path and self.size != "100K":
            raise ValueError("size would be ignored, since path names a folder")
        return self

    def pins(self) -> list[Pin]:
        pins = [Pin(url=self.url + name, sha256=h) for name, h in self.hashes.items() if name.startswith(self.size)]
        return pins[: self.conversations and 2 * self.conversations]

    def own_files(self) -> list[Path]:
        """Find the files at `path`: a chat file, a conversation's folder, or any folder above some."""
        path = Path(str(self.path)).expanduser()
        if path.is_file():
            pairs = [(path, path.parent / _QUESTIONS)]
        else:
            folders = sorted((file.parents[1] for file in path.glob(f"**/{_QUESTIONS}")), key=_in_numeric_order)
            pairs = [(f / (_CHATS[0] if (f / _CHATS[0]).exists() else _CHATS[1]), f / _QUESTIONS) for f in folders]
        files = [file for pair in pairs[: self.conversations] for file in pair]
        if not files or not all(file.is_file() for file in files):
            raise UsageError(f"dataset.path: {path} should lead to folders that hold chat.json and {_QUESTIONS}.")
        return files

    def read(self) -> Iterator[Episode]:
        for number, (chat_file, questions_file) in enumerate(zip(self.files[::2], self.files[1::2], strict=True), 1):
            history = _history(chat_file)
            with row_errors(questions_file, 1):
                abilities = _ABILITIES.validate_python(next(json_rows(questions_file), None))
            turn_ids = {turn.id for turn in history.turns}
            questions = tuple(
                Question(
                    f"beam_{number}_{ability}_{index}",
                    row.question,
                    (row.gold or " ".join(row.rubric),),
                    ability,
                    evidence=tuple(dict.fromkeys(id for id in _leaves(row.source_chat_ids) if id in turn_ids)),
                    grading={"rubric": row.rubric},
                )
                for ability, rows in abilities.items()
                for index, row in enumerate(rows)
            )
            yield Episode(f"beam_{number}", history, questions)


def _in_numeric_order(folder: Path) -> list[str]:
    return [part.zfill(9) for part in folder.parts]


def _history(file: Path) -> History:
    sessions = []
    for number, raw in enumerate(json_rows(file), 1):
        # In the 10M chats a row is a plan: one key, whose value is a list of batches.
        plan = next(iter(raw.values())) if isinstance(raw, dict) and len(raw) == 1 and "turns" not in raw else [raw]
        with row_errors(file, number):
            batches = TypeAdapter(list[_Batch]).validate_python(plan)
        for batch in batches:
            messages = [message for exchange in batch.turns for message in exchange]
            date = batch.time_anchor or next((m.time_anchor for m in messages if m.time_anchor), None)
            time = None
            with suppress(ValueError):  # a model wrote these anchors, and a user cannot correct a pinned file
                time = session_time(date, "%B-%d-%Y")
            sessions.append(Session(date or "Unknown", [Turn(m.id, m.role, m.content, time) for m in messages]))
    return chat(sessions)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    elif value is not None:
        yield str(value)
