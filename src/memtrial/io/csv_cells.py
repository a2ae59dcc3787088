"""Reads the cells of a CSV or TSV file, whatever its encoding and delimiter, and keeps a written cell text."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any

from memtrial.errors import UsageError
from memtrial.io.console import warn_once
from memtrial.io.file_kinds import kind_of, refuse_if_too_large

LONGEST_CELL = 100_000_000
_DELIMITERS = ",;\t|"
_FORMULA_STARTS = ("=", "+", "-", "@")
_CHARACTERS_SEARCHED = 2**17
_LINE = re.compile(rf'(?:(?<![^{_DELIMITERS}\n])"[^"]*"|.)+')  # with any line breaks inside a quoted cell
_OTHER_ENCODING = "save it as CSV UTF-8 or, for a dataset, name the right one with dataset.encoding"


def csv_cells(path: Path, headings: Iterable[str], encoding: str | None) -> Iterator[list[str]]:
    """Yield each row's cells. `headings` are some that the header may have; they show which line to sniff."""
    csv.field_size_limit(LONGEST_CELL)
    encoding, rows_read = encoding or _detect_encoding(path)[0], 0
    try:
        with path.open(encoding=encoding) as text:
            delimiter = _sniff_delimiter(_from_start(text), headings)
            quoting: Any = _quoting_of_tabs(_from_start(text)) if delimiter == "\t" else csv.QUOTE_MINIMAL
            for cells in csv.reader(
                _from_start(text), delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=True
            ):
                rows_read += 1
                yield cells
    except UnicodeError:
        raise UsageError(f"{path} is not {encoding} text. If it is a table, {_OTHER_ENCODING}.") from None
    except csv.Error as error:
        raise UsageError(
            f"{path}, row {rows_read + 1}: {error}. Quote a cell that has a quotation mark, and double the mark."
        ) from None


def guessed_encoding(path: Path) -> str | None:
    """Return the encoding that a CSV file is read in, if that is only a guess and so must be recorded."""
    return _detect_encoding(path)[1] if path.is_file() and kind_of(path) == "text" else None


def _detect_encoding(path: Path) -> tuple[str, str | None]:
    refuse_if_too_large(path)
    status = path.stat()
    return _detected(path, (path.resolve(), status.st_mtime_ns, status.st_size))


@cache
def _detected(path: Path, version: object) -> tuple[str, str | None]:
    """Return the file's encoding, and again, with a warning, if that can only be a guess."""
    import chardet

    data = path.read_bytes()
    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) or 1,
        prefer_superset=True,
        exclude_encodings=["utf-16-le", "utf-16-be"],  # without a BOM: a short file with one NUL would pass for it
    )
    encoding = found["encoding"] or "utf-8"  # chardet names none for text with many control characters
    if not encoding.lower().startswith("utf") and (first := re.search(rb"[\x80-\xff]", data)):
        example = " ".join(data[max(first.start() - 15, 0) : first.end() + 15].decode(encoding, "ignore").split())
        warn_once(f'{path} is not UTF-8, and was read as {encoding}: "{example}". If that is wrong, {_OTHER_ENCODING}.')
        return encoding, encoding
    return encoding, None


def _from_start(text: IO[str]) -> IO[str]:
    """Rewind to the first character after any BOM, which an encoding named as plain utf-8 leaves in."""
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)
    return text


def _sniff_delimiter(text: IO[str], headings: Iterable[str]) -> str:
    """Return the delimiter of the line that has most of the headings.

    Only the marks beside them are sniffed: titles and prose are full of commas that separate nothing.
    """
    names = "|".join(map(re.escape, headings))
    heading = re.compile(rf'(^|[{_DELIMITERS}])[ "]*(?:{names})(?=[ "]*([{_DELIMITERS}]|$))', re.I)
    lines = _LINE.findall(text.read(_CHARACTERS_SEARCHED))
    header = max(lines, key=lambda line: (len(heading.findall(line)), any(d in line for d in _DELIMITERS)), default="")
    sample = "".join(f"{before}x{after}" for before, after in heading.findall(header)) or header[:1000]
    try:
        return csv.Sniffer().sniff(sample.replace('"', ""), _DELIMITERS).delimiter
    except csv.Error:  # a single column
        return ","


def _quoting_of_tabs(text: IO[str]) -> Any:
    """Return how a TSV file is quoted: a spreadsheet quotes its cells, and most scripts do not."""
    try:
        deque(csv.reader(text, delimiter="\t", strict=True), maxlen=0)
    except csv.Error:
        return csv.QUOTE_NONE
    return csv.QUOTE_MINIMAL


def escape_formula(text: str) -> str:
    """Add an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r")) else text
