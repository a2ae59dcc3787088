"""Reads a user's own table, which has one row per question, with its context and its gold."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, AliasChoices, Field, TypeAdapter, field_validator

from memtrial.analysis.lexical import contains
from memtrial.datasets.histories import Documents, chat_history, with_date
from memtrial.errors import UsageError
from memtrial.io.console import warn_once
from memtrial.io.csv_cells import guessed_encoding
from memtrial.io.dates import parse_date
from memtrial.io.files import sha256_of_text
from memtrial.io.rows import Row, composed, list_in_cell, row_errors
from memtrial.io.table_rows import table_header, table_rows
from memtrial.records import Episode, History, Question, Turn

Column = Literal[
    "context", "question", "answer", "id", "episode", "category", "date", "must_not_say", "evidence", "after"
]
_NEWER_COLUMNS = ("must_not_say", "evidence", "after")
_OTHER_HEADINGS = {"answer": ("answers",), "date": ("question_date",)}
MOST_ROWS = 1_000_000


def _known_encoding(name: str | None) -> str | None:
    try:
        "".encode("utf-8" if name is None else name)
    except LookupError:
        raise ValueError("should be an encoding, such as utf-8 or windows-1251") from None
    return name


Encoding = Annotated[str | None, AfterValidator(_known_encoding)]


class Message(Row, frozen=True):
    role: str = Field(validation_alias=AliasChoices("role", "speaker"))
    content: str = Field(validation_alias=AliasChoices("content", "text"))
    date: str | None = Field(None, validation_alias=AliasChoices("date", "timestamp"))
    id: str | None = None
    session: str | None = Field(None, validation_alias=AliasChoices("session", "session_id"))

    @field_validator("role")
    @classmethod
    def _one_spelling(cls, role: str) -> str:
        return composed(role)

    @field_validator("content", mode="before")
    @classmethod
    def _joined(cls, value: Any) -> Any:
        if isinstance(value, list):  # OpenAI's parts
            return "".join(str(part.get("text") or "") if isinstance(part, dict) else str(part) for part in value)
        return "" if value is None else value

    @field_validator("date", "id", "session", mode="before")
    @classmethod
    def _written(cls, value: Any) -> str | None:
        return cell_text(value, "value") or None

    @property
    def time(self) -> datetime | None:
        return parse_date(self.date) if self.date else None


_MESSAGES = TypeAdapter(dict[str, tuple[Message, ...]])
_MESSAGE_KEYS = {"role", "speaker", "content", "text", "date", "timestamp", "id", "session", "session_id"}
Context = str | tuple[Message, ...]


@dataclass
class _Group:
    id: str
    context: Context
    row: int
    questions: list[tuple[int, Question]] = field(default_factory=list)  # each with its row


class OwnFile(Documents):
    """The dataset `file`. Rows with the same context or episode name form one episode."""

    id = "memtrial.datasets.file.OwnFile"

    columns: dict[Column, str | None]
    sheet: str | None = None
    encoding: Encoding = None

    def record(self) -> dict[str, Any]:
        """Return the settings, without the newer ones unless they are set, so that earlier runs keep their hashes."""
        record = {key: value for key, value in super().record().items() if key != "encoding" or value}
        record["columns"] = {name: given for name, given in self.columns.items() if name not in _NEWER_COLUMNS or given}
        guessed = guessed_encoding(self.file) if self.path and not self.encoding else None
        return record | ({"encoding": guessed} if guessed else {})

    def read(self) -> Iterator[Episode]:
        for group in self._groups():
            context = group.context
            with row_errors(self.file, group.row):
                history = self.document(context) if isinstance(context, str) else _chat(context)
            ids = None if isinstance(context, str) else {turn.id for turn in history.turns}
            questions = []
            for number, question in group.questions:
                with row_errors(self.file, number):
                    questions.append(_with_turn_ids(question, ids))
            yield Episode(group.id, history, tuple(questions), sha256_of_text(history.text)[:12])

    def rows(self, headings: Mapping[str, tuple[str, ...]]) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield each row with its number. `headings` has the names that each column may have in the source."""
        yield from table_rows(self.file, headings, self.sheet, encoding=self.encoding)

    def header(self, likely: Collection[str]) -> Collection[str]:
        """Return the source's headings, in lower case."""
        return table_header(self.file, sorted(likely), self.sheet, self.encoding)

    def _groups(self) -> list[_Group]:
        headings = {name: headings_of(name, self.columns.get(name), _OTHER_HEADINGS) for name in get_args(Column)}
        groups: dict[tuple[str, Context], _Group] = {}
        rows_by_id: dict[str, int] = {}
        if _may_be_too_long(self) and (past := next(islice(self.rows(headings), MOST_ROWS, None), None)):
            raise UsageError(f"{self.file}, row {past[0]}: a file may have at most {MOST_ROWS:,} questions. Split it.")
        for count, (number, row) in enumerate(self.rows(headings), 1):
            with row_errors(self.file, number):
                if count > MOST_ROWS:
                    raise ValueError(f"a file may have at most {MOST_ROWS:,} questions")
                question = _question(row, default_id=f"q{count}")
                if (earlier := rows_by_id.setdefault(question.id, number)) != number:
                    raise ValueError(f"the id {question.id!r} is already that of row {earlier}")
                name, context = composed(cell_text(row.get("episode"), "episode")), _context(row["context"])
                key = (name, "" if name else _spelled_alike(context))
                group = groups.setdefault(key, _Group(name, context, number))
                if not group.context:
                    raise ValueError("the context is empty; it may be only where an earlier row has the same episode")
                if context and context != group.context and _spelled_alike(context) != _spelled_alike(group.context):
                    raise ValueError(f"the episode {name!r} has another context in row {group.row}")
                group.questions.append((number, question))
        known = {heading for each in headings.values() for heading in each}
        _name_unused("column", [heading for heading in self.header(known) if heading not in known])
        taken = {group.id for group in groups.values()}
        free = (id for n in range(1, 2 * len(groups) + 1) if (id := f"episode_{n}") not in taken)
        for group in groups.values():
            group.id = group.id or next(free)
        return list(groups.values())


def _may_be_too_long(dataset: OwnFile) -> bool:
    """Tell whether the file has so many lines or objects that its rows are worth counting before they are checked."""
    if not dataset.path or not dataset.file.is_file():
        return False
    with dataset.file.open("rb") as file:
        blocks = iter(lambda: file.read(2**22), b"")
        return sum(max(map(block.count, (b"\n", b"\r", b"{"))) for block in blocks) > MOST_ROWS


def _spelled_alike(context: Context) -> Context:
    if isinstance(context, str):
        return composed(context)
    return tuple(
        m if (text := composed(m.content)) == m.content else m.model_copy(update={"content": text}) for m in context
    )


def headings_of(column: str, given: str | None, others: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    """Return the headings that a column may have: the one that the user gave, or else its usual ones."""
    return (given.strip().lower(),) if given else (column, *others.get(column, ()))


def _question(row: dict[str, Any], default_id: str) -> Question:
    text, id, category, date = (cell_text(row.get(name), name) for name in ("question", "id", "category", "date"))
    golds, banned = _texts(row["answer"], "answer"), _texts(row.get("must_not_say"), "must_not_say")
    if not text or not golds:
        raise ValueError(f"the {'answer' if text else 'question'} is empty")
    if all(any(contains(gold, phrase) for phrase in banned) for gold in golds):
        raise ValueError("the answer contains its own must_not_say, so no reply could score")
    grading = {"must_not_say": list(banned)} if banned else {}
    category = composed(category) or "uncategorized"
    evidence, after = _named(row.get("evidence")), cell_text(row.get("after"), "after") or None
    return Question(
        id or default_id, text, golds, category, evidence, with_date(text, date), grading, date or None, after
    )


def _with_turn_ids(question: Question, ids: Collection[str] | None) -> Question:
    """Turn the cells `evidence` and `after` into ids of messages. A context of plain text has no `ids`."""
    if ids is None:
        if question.after:
            raise ValueError("after names a message, so the context should be a list of messages")
        _name_unused("column", ["evidence"] if question.evidence else [], " where the context is plain text")
        return replace(question, evidence=())

    def id_of(cell: str, column: str) -> str:
        if (id := cell if cell in ids else cell.removesuffix(".0")) not in ids:  # as pandas writes a number
            raise ValueError(f"{column}: no message has the id {cell[:60]!r}. Correct it, or rename the column")
        return id

    cells = [each for cell in question.evidence for each in ([cell] if cell in ids else re.split(r"[][,;\s]+", cell))]
    evidence = tuple(dict.fromkeys(id_of(cell, "evidence") for cell in cells if cell))
    return replace(question, evidence=evidence, after=question.after and id_of(question.after, "after"))


def _name_unused(noun: str, names: Collection[str], where: str = "") -> None:
    if names:
        warn_once(f"not used{where}: the {noun}{'s' * (len(names) > 1)} {', '.join(repr(n[:40]) for n in names)}.")


def _texts(cell: Any, column: str) -> tuple[str, ...]:
    """Return the distinct texts of a cell that holds one, or a list."""
    items = list_in_cell(cell, str)
    texts = (cell_text(item, column) for item in (items if isinstance(items, list) else [items]))
    return tuple(dict.fromkeys(filter(None, texts)))


def _named(evidence: Any) -> tuple[str, ...]:
    """Return the texts of a cell of evidence. Other data sets keep objects under that name, which match no id."""
    try:
        return _texts(evidence, "evidence")
    except ValueError:
        return (str(evidence),)


def _context(value: Any) -> Context:
    parsed = list_in_cell(value, dict)
    if not isinstance(parsed, list):
        return cell_text(parsed, "context")
    if all(isinstance(line, str) for line in parsed):
        return cell_text("\n".join(parsed), "context")
    with suppress(*([ValueError] if isinstance(value, str) else [])):
        messages = _MESSAGES.validate_python({"context": parsed})["context"]
        _name_unused("message key", sorted({key.strip().lower() for each in parsed for key in each} - _MESSAGE_KEYS))
        return messages
    return cell_text(value, "context")  # a document that happens to be JSON


def cell_text(value: Any, column: str) -> str:
    if isinstance(value, dict | list):
        raise ValueError(f"the {column} should be text, not a list or an object")
    if value is None or value != value:  # NaN is how pandas writes an empty cell
        return ""
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    return text.replace("\r\n", "\n").strip()


def _chat(messages: tuple[Message, ...]) -> History:
    sessions = {name: number for number, name in enumerate(dict.fromkeys(m.session for m in messages), 1) if name}
    turns = [
        Turn(m.id or str(position), m.role, m.content, m.time, sessions.get(m.session or ""))
        for position, m in enumerate(messages, 1)
    ]
    return chat_history(turns, [message.date for message in messages])
