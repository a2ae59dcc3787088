"""Finds the lists of rows in a result file, and names their fields."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from memtrial.io.expressions import Evaluator

_DEEPEST, _MOST_KEYS = 5, 50
_TOTAL = re.compile(
    r"\W*((grand|overall) )?(totals?|sum|average|avg|mean|overall|accuracy)( score| correct)?[\s:.*]*", re.I
)
_FIGURE = re.compile(r"([\d\s.,%/()+=-]|of)*")


class Record(NamedTuple):
    group: str | None  # the key of its list, where rows are grouped
    place: int | str  # for messages
    raw: dict[str, Any]


@dataclass
class Rows:
    """The rows that an expression gives, without empty ones and without totals at the foot."""

    expression: str
    records: list[Record]
    groups: list[str]
    strays: list[int | str]  # the places of items that are not objects
    totals: list[int | str]
    inside: tuple[str, ...] = ()  # the expressions of the rows that hold these

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        """Each row's value of each field, by its name in lower case, with `a.b` for a nested one."""
        columns: dict[str, list[Any]] = defaultdict(lambda: [None] * len(self.records))
        for at, record in enumerate(self.records):
            for name, value in _flat(record.raw):
                columns[name][at] = value
        return dict(columns)


@dataclass
class Document:
    """A file's values: the items of a JSON list, the lines of JSON Lines, the rows of a table, or one object."""

    file: str
    values: list[Any]
    row_numbers: dict[int, int] = field(default_factory=dict)  # of a table, by the id() of each row
    _rows: dict[str, Rows] = field(default_factory=dict)

    def search(self, expression: str, run: str | None = None) -> Any:
        """Evaluate an expression on the file's one object, or else on its list."""
        root = self.values[0] if len(self.values) == 1 else self.values
        return Evaluator({"_run": run}).search(expression, root)

    def _find(self, expression: str) -> Any:
        """A list of one item is read as that item, so an expression that was written for the list is tried too."""
        found = self.search(expression)
        return Evaluator().search(expression, self.values) if found is None else found

    def rows(self, expression: str) -> Rows:
        if expression not in self._rows:
            groups = _groups(self._find(expression))
            items = [
                Record(group, self.row_numbers.get(id(row), f"{number} of {group}" if group else number), row)
                for group, rows in groups.items()
                for number, row in enumerate(rows, 1)
            ]
            strays = [item.place for item in items if item.raw and not isinstance(item.raw, dict)]
            records = [item for item in items if isinstance(item.raw, dict) and _filled(item.raw)]
            totals: list[int | str] = []
            while len(records) > 1 and _is_total(records[-1].raw, records[0].raw):
                totals.insert(0, records.pop().place)
            self._rows[expression] = Rows(
                expression, records, [key for key in groups if key is not None], strays, totals
            )
        return self._rows[expression]

    def row_lists(self) -> list[Rows]:
        """Return every list of objects in the file. A file that has none is one row."""
        return [*self._lists_in("", (), _DEEPEST), *([self.rows("@")] if len(self.values) == 1 else [])]

    def _lists_in(self, path: str, inside: tuple[str, ...], depth: int) -> Iterator[Rows]:
        value, dot = self.search(path or "@"), f"{path}." if path else ""
        items = list(value.values()) if isinstance(value, dict) else []
        firsts = [item[0] for item in items if isinstance(item, list) and item and _holds_objects(item)]
        alike = _alike(items)
        grouped = len(_groups(value)) > 1 and (len(firsts) > 1 or len(firsts) == sum(map(bool, items)))
        if isinstance(value, list) or grouped:
            rows = self.rows(path or "@")
            rows.inside = inside
            yield from [rows] if rows.records else []
            nested = (key for record in rows.records for key, item in record.raw.items() if _holds_objects(item))
            for key in list(dict.fromkeys(nested))[: _MOST_KEYS if depth else 0]:
                child = f"{dot + '*' if items else path}[].{_quoted(key)}"
                yield from self._lists_in(child, (*inside, rows.expression), depth - 1)
        elif alike or _alike(firsts):  # rows by their ids, or lists of rows beside a header
            yield from self._lists_in(f"{dot}*" if alike else f"{dot}*[*]", inside, depth)
        if items and depth and not (alike and len(items) > _MOST_KEYS):
            for key in (key for key, item in value.items() if _holds_objects(item)):
                yield from self._lists_in(dot + _quoted(key), inside, depth - 1)


def _groups(value: Any) -> dict[str | None, list[Any]]:
    """Return rows by group. An object of lists and a list of lists are groups, and any other object is one row."""
    if isinstance(value, list):
        nested = value and all(isinstance(rows, list) for rows in value)
        return {str(number): rows for number, rows in enumerate(value, 1)} if nested else {None: value}
    if not isinstance(value, dict):
        return {}
    return value if all(isinstance(rows, list) for rows in value.values()) else {None: [value]}


def _alike(values: list[Any]) -> bool:
    """Tell whether there are several objects, each with at least half of the first one's keys."""
    if len(values) < 2 or not all(isinstance(value, dict) for value in values):
        return False
    return all(2 * len(value.keys() & values[0].keys()) >= max(len(values[0]), 1) for value in values)


def _holds_objects(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_holds_objects, value)))


def _quoted(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z_]\w*", key, re.A) else json.dumps(key)


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield (name := prefix + key.strip().lower()), value
        if isinstance(value, dict):
            yield from _flat(value, f"{name}.")


def _filled(row: dict[str, Any]) -> bool:
    return any(_filled(value) if isinstance(value, dict) else value not in (None, "") for value in row.values())


def _is_total(row: dict[str, Any], first: dict[str, Any]) -> bool:
    """Tell whether a row with a word such as Total has two of these: that word first, only figures beside it, gaps."""
    cells, full = ([text for v in r.values() if v is not None and (text := str(v).strip())] for r in (row, first))
    others = [cell for cell in cells if not _TOTAL.fullmatch(cell)]
    signs = (cells[:1] != others[:1], all(map(_FIGURE.fullmatch, others)), len(cells) < len(full))
    return len(others) < len(cells) and sum(signs) >= 2
