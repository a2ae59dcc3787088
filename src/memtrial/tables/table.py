"""A table as plain text cells. Escaping is left to whatever prints it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from memtrial.io.console import printable
from memtrial.results.metrics import Estimate, Interval

MISSING, NOT_RUN, PARTIAL, UNMETERED = "\N{EN DASH}", "not run", "partial", "unmetered"
_GAP = 3  # characters between columns
NOT_MEASURED, NO_CALLS_SEEN, AT_LEAST = "not measured", "no calls seen", "≥"
_NO_NUMBER = (MISSING, NOT_RUN, PARTIAL, UNMETERED, NOT_MEASURED, NO_CALLS_SEEN)
_NUMBER = re.compile(rf"(?:[+-]|{AT_LEAST} )?\d[\d,.]*(?![\w.-])")


class Explanation(str):
    """A note that only says how to read a table. The terminal leaves it out, and prints every other note."""

    __slots__ = ()


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)  # a heading above each column's own, if the table has two levels
    stub: int = 1  # how many columns label the rows
    bold: frozenset[tuple[int, int]] = frozenset()  # by row and column

    @property
    def full_header(self) -> list[str]:
        """The headings on one level."""
        return [f"{group}: {name}" if group else name for group, name in zip_longest(self.groups, self.header)]

    @property
    def numeric(self) -> list[bool]:
        """Tell which columns to align on the right."""
        columns = ([row[at] for row in self.rows] for at in range(len(self.header)))
        return [all(cell in _NO_NUMBER or _NUMBER.match(cell) for cell in column) for column in columns]


def panels(widths: Sequence[int], room: int) -> Iterator[list[int]]:
    """Split columns into groups that fit the room, each led by the first, so that no number is folded."""
    columns = [0]
    for at in range(1, len(widths)):
        if len(columns) > 1 and sum(widths[column] + _GAP for column in columns) + widths[at] > room:
            yield columns
            columns = [0]
        columns.append(at)
    yield columns


def one_line(text: str) -> str:
    return printable(re.sub(r"[\r\n\t\u2028\u2029]+", " ", text))


def percent(share: float | None, decimals: int = 2) -> str:
    return MISSING if share is None else f"{100 * share:.{decimals}f}"


def span(interval: Interval, decimals: int = 1) -> str:
    """Write an interval in percent, cut to the range that a score can have."""
    if not interval.ends:
        return MISSING
    low, high = interval.ends
    return f"{percent(max(low, 0), decimals)}\N{EN DASH}{percent(min(high, 1), decimals)}"


def signed(difference: float) -> str:
    """Write a difference in points, with its sign."""
    return f"{100 * difference:+z.2f}"


def signed_span(interval: Interval) -> str:
    """Write the interval of a difference in points."""
    return " to ".join(f"{100 * end:+z.1f}" for end in interval.ends or ()) or MISSING


def rate(estimate: Estimate) -> str:
    """Write a score and its interval for use in a sentence."""
    return f"{estimate.value:.2%}" + (f" (95% interval {span(estimate.ci95)})" if estimate.ci95.ends else "")


def number(value: float | None, decimals: int = 0) -> str:
    return MISSING if value is None else f"{value:,.{decimals}f}"
