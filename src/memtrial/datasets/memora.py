"""Memora (Uddin et al., 2026): a week, a month or a quarter of chats in which facts are added, changed and dropped."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import Field

from memtrial.datasets.base import Dataset
from memtrial.datasets.histories import Session, chat, session_time, with_date
from memtrial.errors import UsageError
from memtrial.io.json_rows import json_rows
from memtrial.io.rows import Row, Text, row_errors
from memtrial.pins import FolderPin, Pin, sha256_of_files
from memtrial.records import Episode, Question, Turn

Period = Literal["weekly", "monthly", "quarterly"]
_QUESTIONS, _SESSIONS = "evaluation_questions_*.json", "conversations/session_*.json"
_ROLES = {"user_agent": "user", "ai_agent": "assistant"}
_Parsed = TypeVar("_Parsed", bound=Row)


class _Turn(Row):
    turn: int
    speaker: str
    message: str
    share_memory: bool = False  # it gives answers away, so it serves only to find the evidence


class _Session(Row):
    session_id: int
    date: str
    conversation: list[_Turn]


class _Check(Row):
    evaluation_question: Text
    expected_answer: Literal["yes", "no"]
    evaluation_type: Literal["memory_presence", "forgetting_absence"]


class _Evaluation(Row):
    evaluation_questions: list[_Check] = Field(min_length=1)


class _Question(Row):
    question_id: Text
    question: Text
    question_date: str | None = None
    memory_evidence: Any = None
    evaluation: _Evaluation


class _Persona(Row):
    persona: Text
    questions: dict[str, list[_Question]]


class Memora(Dataset):
    """One episode per persona."""

    id = "memtrial.datasets.memora.Memora"

    period: Period | None = "weekly"
    url: str = Field(exclude=True)
    hashes: dict[Period, str] = Field(exclude=True)

    def pins(self) -> list[Pin]:
        period = self.period or "weekly"
        return [FolderPin(url=self.url, folder=f"data/{period}", sha256=self.hashes[period])]

    def own_files(self) -> list[Path]:
        return [file for each in self._personas for file in (each, *each.parent.glob(_SESSIONS))]

    @cached_property
    def sha256(self) -> str:
        found = sha256_of_files(self._folder, self.files) if self.path else self.pins()[0].sha256
        if self.period and self.period != "weekly" and found != self.hashes[self.period]:
            raise UsageError(
                f"dataset.path is not the {self.period} data. Leave out dataset.period to read it as it is."
            )
        return found

    def record(self) -> dict[str, Any]:
        # A folder of the user's is a period only if it has that period's hash.
        period = {sha256: period for period, sha256 in self.hashes.items()}.get(self.sha256)
        return super().record() | {"period": period, "variant": period, "own_judge": "memora"}

    def read(self) -> Iterator[Episode]:
        for file in self._personas:
            persona, sessions, shared = _parsed(_Persona, file), [], {}
            for each in sorted(file.parent.glob(_SESSIONS)):
                session = _parsed(_Session, each)
                with row_errors(each, 1):
                    time = session_time(session.date, "%Y-%m-%d")
                said = {f"{session.session_id}:{turn.turn}": turn for turn in session.conversation}
                turns = [Turn(id, _ROLES.get(by.speaker, by.speaker), by.message, time) for id, by in said.items()]
                sessions.append(Session(session.date, turns))
                shared[session.session_id] = [id for id, turn in said.items() if turn.share_memory] or list(said)
            if not sessions:
                raise UsageError(f"{file.parent} has no {_SESSIONS}.")
            questions = [
                _question(persona.persona, task, row, shared)
                for task, rows in persona.questions.items()
                for row in rows
            ]
            yield Episode(persona.persona, chat(sessions), tuple(questions))

    @cached_property
    def _folder(self) -> Path:
        return Path(self.path).expanduser() if self.path else self.file

    @cached_property
    def _personas(self) -> list[Path]:
        """The file of each persona's questions."""
        if not (files := sorted(self._folder.glob(_QUESTIONS)) or sorted(self._folder.glob(f"*/{_QUESTIONS}"))):
            raise UsageError(f"dataset.path: {self._folder} should be the folder of a period, or of one persona.")
        return files


def _parsed(kind: type[_Parsed], file: Path) -> _Parsed:
    with row_errors(file, 1):
        return kind.model_validate(next(json_rows(file), None))


def _question(persona: str, task: str, row: _Question, shared: dict[int, list[str]]) -> Question:
    checks = row.evaluation.evaluation_questions
    wanted = [check for check in checks if check.evaluation_type == "memory_presence"] or checks
    return Question(
        f"{persona}_{row.question_id}",  # the ids repeat across personas
        row.question,
        (" ".join(f"{check.evaluation_question} ({check.expected_answer})" for check in wanted),),
        task,
        tuple(id for session in sorted({*_sessions_in(row.memory_evidence)}) for id in shared.get(session, ())),
        with_date(row.question, row.question_date),
        {"checks": [[each.evaluation_type, each.evaluation_question, each.expected_answer] for each in checks]},
        row.question_date,
    )


def _sessions_in(evidence: Any, key: str = "") -> Iterator[int]:
    if isinstance(evidence, dict):
        yield from (id for name, inner in evidence.items() for id in _sessions_in(inner, name))
    elif isinstance(evidence, list):
        yield from (id for inner in evidence for id in _sessions_in(inner, key))
    elif isinstance(evidence, int) and key in ("session_id", "session_history"):
        yield evidence
