"""Reads the rows of a user's table, whatever its format, under the column names that memtrial knows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from memtrial.errors import UsageError
from memtrial.io.console import warn_once
from memtrial.io.csv_cells import csv_cells
from memtrial.io.file_kinds import LARGEST_FILE, Kind, kind_of, refuse_if_too_large
from memtrial.io.json_rows import json_rows
from memtrial.io.xlsx_cells import ErrorCell, open_workbook

REQUIRED = ("context", "question", "answer")
_ROWS_ABOVE_HEADER = 50
Records = Iterator[tuple[int, dict[str, Any]]]
Columns = Mapping[str, tuple[str, ...]]


class NoColumnError(UsageError):
    """A wanted column is absent from a header, or is in it twice."""


class _Header(NamedTuple):
    number: int
    cells: list[str]
    matches: int  # how many of the required columns it names


def table_rows(
    path: Path, columns: Columns, sheet: str | None, required: tuple[str, ...] = REQUIRED, encoding: str | None = None
) -> Records:
    """Yield each row that is not empty, with its number. `columns` maps our names to the headings they may have."""
    kind = _checked_kind(path, sheet, encoding)
    if kind in ("json", "parquet"):
        yield from _from_records(path, _records(path, kind), columns, required)
    else:
        with _cells(path, columns, required, sheet, encoding) as rows:
            yield from _from_cells(path, rows, columns, required)


def table_header(path: Path, likely: Sequence[str], sheet: str | None = None, encoding: str | None = None) -> list[str]:
    """Return the headings of a table, in lower case: those of the row that has most of the `likely` ones."""
    columns = {name: (name,) for name in likely}
    if (kind := _checked_kind(path, sheet, encoding)) in ("json", "parquet"):
        cells = list(first) if isinstance(first := next(filter(None, _records(path, kind)), None), dict) else []
    else:
        with _cells(path, columns, tuple(columns), sheet, encoding) as rows:
            cells = _find_header(rows, columns, tuple(columns)).cells
    return [name for cell in cells if (name := cell.strip().lower())]


def _checked_kind(path: Path, sheet: str | None, encoding: str | None) -> Kind:
    refuse_if_too_large(path)
    if (kind := kind_of(path)) == "empty":
        raise UsageError(f"{path} is empty.")
    if kind in ("xls", "gzip"):
        raise UsageError(f"{path} is an old .xls workbook or is compressed. Save it as xlsx or plain CSV.")
    if sheet is not None and kind != "zip":
        raise UsageError(f"The sheet {sheet!r} would be ignored, since {path} is not a workbook.")
    if encoding is not None and kind != "text":
        raise UsageError(f"dataset.encoding would be ignored, since {path} is not a CSV or TSV file.")
    return kind


def parquet_rows(path: Path, most_bytes: int = 2**32) -> Iterator[dict[str, Any]]:
    """Yield the rows of a Parquet file, with a few in memory at a time."""
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            if sum(group.total_byte_size for group in groups) > most_bytes:
                raise UsageError(f"{path} unpacks to more than {most_bytes / 2**30:g} GiB, the limit. Split it.")
            for batch in file.iter_batches(batch_size=8):
                yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise UsageError(f"{path} is damaged, or is not Parquet ({error}). Export it again.") from None


def _records(path: Path, kind: Kind) -> Iterator[Any]:
    return _unwrapped(json_rows(path)) if kind == "json" else parquet_rows(path, LARGEST_FILE)


def _unwrapped(rows: Iterator[Any]) -> Iterator[Any]:
    """Return the rows inside {"data": [rows]}, or else the rows as they are."""
    head = list(islice(rows, 2))
    only = list(head[0].values()) if len(head) == 1 and isinstance(head[0], dict) else []
    return iter(only[0]) if len(only) == 1 and isinstance(only[0], list) else chain(head, rows)


def _from_records(path: Path, rows: Iterable[Any], columns: Columns, required: tuple[str, ...]) -> Records:
    for number, row in enumerate(rows, 1):
        if row is not None and not isinstance(row, dict):
            raise UsageError(f"{path}, row {number}: should be an object with {', '.join(required)}.")
        if row and any(value not in (None, "") for value in row.values()):
            positions, values = _positions(f"{path}, row {number}", list(row), columns, required), list(row.values())
            yield number, {name: values[position] for name, position in positions.items()}


@contextmanager
def _cells(
    path: Path, columns: Columns, required: tuple[str, ...], name: str | None, encoding: str | None
) -> Iterator[Iterator[list[str]]]:
    """Give the cells of a CSV file, of the named sheet, or of the one visible sheet that has the columns."""
    if kind_of(path) != "zip":
        yield csv_cells(path, [heading for column in required for heading in columns[column]], encoding)
        return
    with open_workbook(path, LARGEST_FILE) as sheets:
        if not (eligible := [sheet for sheet in sheets if (sheet.visible if name is None else sheet.name == name)]):
            raise UsageError(f"{path} has no sheet {name!r}. It has: {', '.join(sheet.name for sheet in sheets)}.")
        if eligible[1:]:
            fits = [_fit(sheet.rows(), columns, required) for sheet in eligible]
            eligible = [sheet for sheet, fit in zip(eligible, fits, strict=True) if fit == max(fits)]
            if eligible[1:] and all(max(fits)):
                names = ", ".join(repr(sheet.name) for sheet in eligible)
                raise UsageError(
                    f"{path} has such a table in each of the sheets {names}. Join them, or name one: "
                    "dataset.sheet=NAME for a dataset, and --sheet NAME for `memtrial import`."
                )
        chosen = eligible[0]
        if name is None and (others := [sheet for sheet in sheets if sheet is not chosen and sheet.has_data()]):
            names = ", ".join(repr(sheet.name) + ("" if sheet.visible else " (hidden)") for sheet in others)
            warn_once(f"{path}: only the sheet {chosen.name!r} is read, though there is data in {names}.")
        yield chosen.rows()


def _fit(rows: Iterator[list[str]], columns: Columns, required: tuple[str, ...]) -> tuple[int, bool]:
    """Return how many of the required columns a sheet has, and whether anything stands under them."""
    top = list(islice(rows, 2 * _ROWS_ABOVE_HEADER))
    header = _find_header(iter(top), columns, required)
    return header.matches, any(map(any, top[header.number :]))


def _from_cells(path: Path, rows: Iterator[list[str]], columns: Columns, required: tuple[str, ...]) -> Records:
    header = _find_header(rows, columns, required)
    positions = _positions(f"{path}, row {header.number}", header.cells, columns, required)
    headings = {name: header.cells[at] for name, at in positions.items()}
    for number, cells in enumerate(rows, header.number + 1):
        if any(cell.strip() for cell in cells[len(header.cells) :]):
            raise UsageError(
                f"{path}, row {number}: has more cells than the header. Quote any that holds the delimiter."
            )
        row = {name: cells[at] if at < len(cells) else "" for name, at in positions.items()}
        for cell in row.values():
            if isinstance(cell, ErrorCell):
                raise UsageError(f"{path}: the cell {cell.address} holds the error {cell}. Fix it, or delete its row.")
        if any(cell.strip() for cell in cells) and row != headings and cells != ["```"]:  # the end of a markdown fence
            yield number, row


def _find_header(rows: Iterator[list[str]], columns: Columns, required: tuple[str, ...]) -> _Header:
    """Read up to the first row that names every required column. If there is none, return the closest."""
    closest = _Header(1, [], 0)
    for number, cells in enumerate(islice(rows, _ROWS_ABOVE_HEADER + 1), 1):
        headings = {cell.strip().lower() for cell in cells}
        found = _Header(number, cells, sum(not headings.isdisjoint(columns[name]) for name in required))
        if found.matches == len(required):
            return found
        closest = max(closest, found, key=lambda header: (header.matches, sum(map(bool, header.cells))))
    return closest


def _positions(where: str, header: list[str], columns: Columns, required: tuple[str, ...]) -> dict[str, int]:
    """Map each of our names to the index of its column."""
    positions = {}
    for name, accepted in columns.items():
        found = [at for at, heading in enumerate(header) if heading.strip().lower() in accepted]
        if len(found) > 1:
            raise NoColumnError(
                f"{where}: {len(found)} columns could be `{name}`. Rename one, or set dataset.columns.{name}."
            )
        if found:
            positions[name] = found[0]
        elif name in required or name not in accepted:
            seen = ", ".join(repr(heading[:40]) for heading in header[:20] if heading.strip()) or "none"
            raise NoColumnError(
                f"{where}: there is no column `{accepted[0]}`; the columns are {seen}. "
                f"Name yours with dataset.columns.{name}=HEADING."
            )
    return positions
