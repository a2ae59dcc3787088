"""Layouts of chat logs: how a kind of export is recognised, and which of its fields is which."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import jmespath
from pydantic import ValidationError, model_validator

from memtrial.errors import UsageError, describe
from memtrial.io.expressions import Evaluator
from memtrial.io.files import read_yaml
from memtrial.io.paths import BUNDLED_CONF, STUDY_CONF
from memtrial.io.rows import row_errors
from memtrial.io.table_rows import table_header, table_rows
from memtrial.parts import Options

Column = Literal["user", "session", "date", "messages", "reply", "role", "text"]
PAGE = "docs/reference/logs.md"
_FOLDER = "layout/logs"
_PLAINEST = "conversations"


class LogLayout(Options):
    """A file of conf/layout/logs. docs/reference/logs.md describes its keys."""

    title: str
    has: list[str]
    columns: dict[str, list[str]]  # each name that the expressions use, and its other headings
    fields: dict[Column, str]
    step: str = "`false`"  # true of a row that is only a step inside a request
    personal: bool = False  # whether the export is usually of one person's chats

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if "messages" not in self.fields and not {"role", "text"} <= self.fields.keys():
            raise ValueError("fields needs messages, or role and text")
        if not self.has or not self.columns.keys() >= set(self.has):
            raise ValueError("has should name some of the columns")
        for expression in (self.step, *self.fields.values()):
            jmespath.compile(expression)
        return self


@dataclass(frozen=True)
class LogFile:
    """A file of logs, and the headings that the user named in it."""

    path: Path
    named: Mapping[Column, str]
    sheet: str | None
    encoding: str | None

    def layout(self, name: str | None) -> LogLayout:
        """Return the named layout, or else the first whose columns the file has."""
        layouts = _layouts()
        if name is not None:
            if name not in layouts:
                raise UsageError(f"There is no dataset.layout {name!r}. Choose from: {', '.join(layouts)}.")
            return layouts[name]
        likely = {
            heading for layout in layouts.values() for each in self._headings(layout).values() for heading in each
        }
        header = table_header(self.path, sorted(likely), self.sheet, self.encoding)
        for layout in layouts.values():
            takes_named = self.named.keys() - {"user", "session", "date"} <= layout.fields.keys()
            if takes_named and all({*self._headings(layout)[name]} & {*header} for name in layout.has):
                return layout
        raise UsageError(
            f"{self.path} is in no known layout of chat logs. Its columns are "
            f"{', '.join(repr(heading[:40]) for heading in header[:20]) or 'not known'}. With a conversation in each "
            "row, set dataset.columns.messages=HEADING. With a message in each, set dataset.columns.role=HEADING and "
            f"dataset.columns.text=HEADING. See {PAGE}."
        )

    def rows(self, layout: LogLayout) -> Iterator[tuple[int, dict[Column, Any] | None]]:
        """Yield each row's number and fields. A step inside a request has none."""
        evaluator, fields = Evaluator(), layout.fields | {name: name for name in self.named}
        headings = self._headings(layout)
        for number, cells in table_rows(self.path, headings, self.sheet, tuple(layout.has), self.encoding):
            with row_errors(self.path, number, PAGE):
                is_step = evaluator.search(layout.step, cells)
                found = None if is_step else {name: evaluator.search(text, cells) for name, text in fields.items()}
            yield number, found

    def _headings(self, layout: LogLayout) -> dict[str, tuple[str, ...]]:
        usual = {name: _spellings(name, *others) for name, others in layout.columns.items()}
        return usual | {str(name): (heading.strip().lower(),) for name, heading in self.named.items()}


def _spellings(*headings: str) -> tuple[str, ...]:
    """Return the headings as they are, and as "User ID", "user-id" or "userId" would be read."""
    return tuple(dict.fromkeys(each.lower().replace("_", mark) for each in headings for mark in ("_", " ", "-", "")))


def _layouts() -> dict[str, LogLayout]:
    """Return the layouts in the order in which they are tried: the study's own, the plainest, and the others."""
    found: dict[str, LogLayout] = {}
    for conf in (STUDY_CONF, BUNDLED_CONF):
        for path in sorted((conf / _FOLDER).glob("*.yaml"), key=lambda path: (path.stem != _PLAINEST, path.stem)):
            try:
                found.setdefault(path.stem, LogLayout.model_validate(read_yaml(path)))
            except ValidationError as error:
                raise UsageError(f"{path}: {describe(error)}. See {PAGE}.") from None
    return found
