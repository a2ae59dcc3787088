"""PersonaMem (Jiang et al., 2025): four-way choices about a user, asked partway through a long chat."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from memtrial.datasets.base import Dataset
from memtrial.datasets.histories import Session, chat
from memtrial.errors import UsageError
from memtrial.io.json_rows import json_rows
from memtrial.io.rows import Row, Text, list_in_cell, row_errors
from memtrial.io.table_rows import table_rows
from memtrial.pins import Pin
from memtrial.records import Episode, History, Question, Turn

_INSTRUCTION = "Choose the reply that suits this user best, even if unsure. End with <final_answer> and its (letter)."
_LONGEST = "always choosing the longest option"


class _Question(Row):
    persona_id: Text
    question_id: Text
    question_type: Text
    user_question_or_message: Text
    correct_answer: str = Field(pattern=r"^\([a-d]\)$")
    all_options: Annotated[list[str], BeforeValidator(lambda cell: list_in_cell(cell, str))]
    shared_context_id: Text
    end_index_in_shared_context: int = Field(ge=1)

    @model_validator(mode="after")
    def _gold_is_an_option(self) -> Self:
        if not any(option.startswith(self.correct_answer) for option in self.all_options):
            raise ValueError(f"no option starts with the correct answer, {self.correct_answer}")
        return self


class _Message(Row):
    role: str
    content: str


_CONTEXTS = TypeAdapter(dict[str, Annotated[list[_Message], Field(min_length=1)]])


class PersonaMem(Dataset):
    """One episode per context. The contexts of one persona are one cluster."""

    id = "memtrial.datasets.personamem.PersonaMem"

    upstream: list[Pin] = Field(exclude=True)  # the questions, then the contexts

    def pins(self) -> list[Pin]:
        return self.upstream

    def own_files(self) -> list[Path]:
        (questions,) = super().own_files()
        contexts = questions.with_name(questions.name.replace("questions", "shared_contexts")).with_suffix(".jsonl")
        if contexts == questions or not contexts.is_file():
            raise UsageError("dataset.path should name questions_SIZE.csv, with shared_contexts_SIZE.jsonl beside it.")
        return [questions, contexts]

    def record(self) -> dict[str, Any]:
        size = Path(self.path or self.upstream[0].url).stem.rpartition("_")[2]
        return super().record() | {"variant": size, "own_judge": "personamem"}

    def read(self) -> Iterator[Episode]:
        questions, contexts = self.files
        waiting, names = defaultdict(list), tuple(_Question.model_fields)
        for number, cells in table_rows(questions, {name: (name,) for name in names}, None, names):
            with row_errors(questions, number):
                row = _Question.model_validate(cells)
            waiting[row.shared_context_id].append(row)
        for number, line in enumerate(json_rows(contexts), 1):
            with row_errors(contexts, number):
                found = _CONTEXTS.validate_python(line)
            for id, messages in found.items():
                if rows := waiting.pop(id, None):
                    asked = tuple(_question(row, len(messages)) for row in rows)
                    history = _history(messages[: max(row.end_index_in_shared_context for row in rows)])
                    yield Episode(f"personamem_{id[:12]}", history, asked, f"persona_{rows[0].persona_id}")
        if waiting:
            raise UsageError(f"{contexts} lacks the context {next(iter(waiting))}, which {questions} names.")


def _history(messages: list[_Message]) -> History:
    # Most messages begin with their own role, which the transcript would show twice.
    turns = [
        Turn(str(number), each.role, each.content.removeprefix(f"{each.role.capitalize()}: "), None)
        for number, each in enumerate(messages, 1)
    ]
    return chat([Session(None, turns)])


def _question(row: _Question, messages: int) -> Question:
    return Question(
        row.question_id,
        row.user_question_or_message,
        (row.correct_answer,),
        row.question_type,
        framed="\n\n".join([row.user_question_or_message, _INSTRUCTION, "\n".join(row.all_options)]),
        grading={"baselines": {_LONGEST: int(max(row.all_options, key=len).startswith(row.correct_answer))}},
        after=str(min(row.end_index_in_shared_context, messages)),
    )
