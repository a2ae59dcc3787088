"""Where a run's trace is stored. docs/reference/formats.md describes it.

Under DVC it travels in each stage's file of replies, which every study has as an output. That file must be the
same for two builds of the same work, so what each call cost and whether it was replayed go to usage.json.
"""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from memtrial.errors import UsageError
from memtrial.io.files import json_line
from memtrial.results.run_folder import REPLIES, TRACE, RunFolder

Row = dict[str, Any]
PAID = "calls"  # the section of usage.json


class Paid(NamedTuple):
    """How one call of a step was paid for. A step lists these in the order in which its calls were made."""

    index: int  # type: ignore[assignment]
    replayed: bool
    dollars: float | None  # that it first cost


def paid_as_text(paid: Iterable[Paid]) -> str:
    return ", ".join(
        f"{index} {'replayed' if replayed else 'bought'} {'?' if dollars is None else round(dollars, 10)}"
        for index, replayed, dollars in paid
    )


def paid_from_text(text: str) -> list[Paid]:
    entries = (entry.split() for entry in text.split(", ") if entry)
    return [Paid(int(index), how == "replayed", None if cost == "?" else float(cost)) for index, how, cost in entries]


def append(folder: RunFolder, rows: Iterator[Row]) -> None:
    """Add rows to a folder's trace. A run that made no call has none."""
    if first := next(rows, None):
        with gzip.GzipFile(folder.path / TRACE, "ab", compresslevel=6, mtime=0) as file:
            file.writelines(map(json_line, chain([first], rows)))


def for_dvc(folder: RunFolder, stage: str, rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows as a file of replies holds them, and write to usage.json what it must not hold."""
    paid = {}
    for row in rows:
        if "paid" in row:
            paid[_name(row)] = row.pop("paid")
        yield {"trace": row}
    (folder.path / TRACE).unlink(missing_ok=True)
    if paid:
        folder.write_usage(PAID, folder.usage.get(PAID, {}) | {stage: paid})


def _name(row: Row) -> str:
    return f"{row.get('question') or row.get('episode')} {row.get('step')}"


def carried(file: Path) -> Iterator[Row]:
    """Yield the rows in a file of replies, if there is one."""
    if file.is_file():
        with file.open("rb") as lines:
            yield from (json.loads(line)["trace"] for line in lines if line.startswith(b'{"trace":'))


def rows_of(folder: RunFolder) -> Iterator[Row]:
    """Yield the rows of a run's trace, wherever they are."""
    try:
        if (folder.path / TRACE).is_file():
            with gzip.open(folder.path / TRACE) as lines:
                yield from map(json.loads, lines)
            return
        paid = {step: text for stage in folder.usage.get(PAID, {}).values() for step, text in stage.items()}
        of_a_job = folder.path.resolve().parent / "replies" / folder.path.resolve().name
        for file in (place / name for place in (folder.path, of_a_job) for name in REPLIES):
            yield from (row | {"paid": paid.get(_name(row), "")} for row in carried(file))
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        raise UsageError(f"The trace of {folder.path} is damaged. Repeat the run, which replays its calls.") from None
