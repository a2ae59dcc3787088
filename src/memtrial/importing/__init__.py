"""Reads others' result files: by a mapping, by a layout that their content fits, or by a mapping worked out."""

import gzip
import re
import shlex
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from memtrial.errors import UsageError
from memtrial.importing import inference, layouts
from memtrial.importing.base import ResultFile
from memtrial.importing.dataset_lookup import BenchmarksAtHand
from memtrial.importing.layouts import Layout
from memtrial.importing.rows import Document
from memtrial.io.console import say
from memtrial.io.csv_cells import guessed_encoding
from memtrial.io.file_kinds import kind_of
from memtrial.io.files import read_text, scratch_folder, sha256_of, write_text
from memtrial.io.json_rows import json_rows
from memtrial.io.table_rows import table_header, table_rows

if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:  # for Zstandard, which is Inspect's default
    from backports import zstd
    from backports.zstd import zipfile

LARGEST_FILE = 2**30
# Python writes NaN and Infinity, which JSON lacks. A string that never ends is taken whole, to keep this linear.
_STRING_OR_NAN = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity', re.S)


@dataclass
class Reader:
    """Reads the files of one run, with what the user has said of them."""

    mapping: Mapping[str, str] = field(default_factory=dict)
    layout_name: str | None = None
    benchmarks: BenchmarksAtHand = field(default_factory=BenchmarksAtHand)
    command: Sequence[str] = ()  # that a refusal completes
    sheet: str | None = None
    used: list[Layout] = field(default_factory=list)
    inferred: list[str] = field(default_factory=list)  # each mapping that was worked out, as arguments

    def read(self, path: Path) -> list[ResultFile]:
        """Read a result file. One that holds several runs gives a result for each."""
        if not path.is_file():
            raise UsageError(f"{path} is a folder. Name its files." if path.is_dir() else f"There is no file {path}.")
        with _unpacked(path) as plain:
            try:
                document = _document(plain, str(path), self.mapping, self.sheet)
            except UsageError as error:
                raise UsageError(str(error).replace(str(plain), str(path))) from None
            sha256, guess = sha256_of(plain), guessed_encoding(plain)
        try:
            self.used.append(layout := self._layout(document))
            results = layout.read(document)
        except ValueError as error:
            raise UsageError(f"{path}: an expression of the layout or mapping fails. {error}") from None
        if not results:
            raise UsageError(f"{path} has no rows.")
        notes = [f"The file is not UTF-8, and was read as {guess}."] if guess else []
        return [replace(result, sha256=sha256, notes=result.notes + notes) for result in results]

    def _layout(self, document: Document) -> Layout:
        if not document.values:
            raise UsageError(f"{document.file} has no rows.")
        own, bundled = layouts.layouts_in(layouts.OWN_LAYOUTS), layouts.layouts_in(layouts.BUNDLED_LAYOUTS)
        own = {name: layout for name, layout in own.items() if layout != bundled.get(name)}
        known, first = bundled | own, Document(document.file, document.values[:1])
        nested = (layout for layout in bundled.values() if layout.keys or layout.rows != "@")
        if len(document.values) > 1 and any(layout.fits(first) for layout in nested):
            raise UsageError(
                f"{document.file} holds {len(document.values)} result files in one. "
                "Save each by itself, and name them all."
            )
        if self.layout_name and self.layout_name not in known:
            raise UsageError(f"There is no layout {self.layout_name!r}. Choose from: {', '.join(known)}.")
        if not self.layout_name and layouts.is_complete(self.mapping):
            return layouts.mapped_layout(document, self.mapping)
        fitting = [self.layout_name] if self.layout_name else [n for n in known if known[n].fits(document)]
        if len(fitting := [name for name in fitting if name in own] or fitting) > 1:
            raise UsageError(f"{document.file} fits the layouts {' and '.join(fitting)}. Choose with --layout NAME.")
        if fitting:
            if fitting[0] in own:
                say(f"Reading {document.file} by {layouts.OWN_LAYOUTS / fitting[0]}.yaml")
            layout = known[fitting[0]].with_mapping(self.mapping)
            layouts.require_fields(document, document.rows(layout.rows), self.mapping)
            return layout
        command = self.command or ["memtrial", "import", document.file, "--out", "DIR"]
        mapping, benchmark = inference.infer(document, self.mapping, self.benchmarks, command)
        self.inferred.append(shlex.join(inference.arguments(mapping, benchmark)))
        dataset = {"name": f"'{benchmark}'"} if benchmark else {}
        return Layout(rows=mapping.pop("rows"), fields=mapping, dataset=dataset)


def _document(path: Path, file: str, mapping: Mapping[str, str], sheet: str | None) -> Document:
    kind = None if sheet else kind_of(path)
    if kind == "json":
        return Document(file, _json_values(path))
    if kind == "zip" and zipfile.is_zipfile(path) and (log := _inspect_log(path)):
        return Document(file, [log])
    numbered = _table(path, mapping, sheet)
    return Document(file, [row for _, row in numbered], {id(row): number for number, row in numbered})


def _table(path: Path, mapping: Mapping[str, str], sheet: str | None) -> list[tuple[int, dict[str, Any]]]:
    """Read a table. Where the mapping names only columns, a fault in another column does not matter."""
    wanted = [text.lower() for text in mapping.values()]
    likely = wanted if layouts.is_complete(mapping) else [*wanted, *inference.HEADINGS]
    header = table_header(path, likely, sheet)
    if twice := [name for name in likely if header.count(name) > 1]:
        raise UsageError(f"{path} needs exactly one column called {twice[0]}. Its fields are: {', '.join(header)}.")
    only_columns = layouts.is_complete(mapping) and set(wanted) <= set(header)
    kept = [
        name for name in header if name in (*wanted, "error", header[0]) or not only_columns
    ]  # the first may say Total
    columns = {name: (name,) for name in kept if header.count(name) == 1}
    return list(table_rows(path, columns, sheet, required=tuple(columns)))


def _inspect_log(path: Path) -> dict[str, Any] | None:
    """Read Inspect's .eval, a zip of a header and a file per sample, as its .json would be."""
    try:
        with zipfile.ZipFile(path) as log, scratch_folder() as scratch:
            names = set(log.namelist())
            if not (headers := [name for name in ("header.json", "_journal/start.json") if name in names]):
                return None
            if sum(member.file_size for member in log.infolist()) > LARGEST_FILE:
                raise _too_large(path)
            values = []
            for name in [headers[0], *(name for name in names if re.fullmatch(r"samples/.+\.json", name))]:
                (scratch / "member").write_bytes(log.read(name))
                values += _json_values(scratch / "member")
        header, *samples = values
        samples.sort(key=lambda sample: (sample["epoch"], str(sample["id"]).zfill(20)))
        return {**header, "samples": samples}
    except (
        NotImplementedError,
        zipfile.BadZipFile,
        zlib.error,
        zstd.ZstdError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        raise UsageError(f"{path} cannot be unpacked ({error}). Try `inspect log convert --to json`.") from None


def _json_values(path: Path) -> list[Any]:
    try:
        return _rows(path)
    except UsageError:
        text = read_text(path)
        if (mended := _STRING_OR_NAN.sub(lambda found: found[1] or "null", text)) == text:
            raise
    with scratch_folder() as scratch:
        write_text(copy := scratch / "mended", mended)
        try:
            return _rows(copy)
        except UsageError as error:
            raise UsageError(str(error).replace(str(copy), str(path))) from None


def _rows(path: Path) -> list[Any]:
    """Read the rows without `formatted_context`, in which answer_results.json repeats the whole conversation."""
    rows = (row for row in json_rows(path) if row is not None)
    return [
        {k: v for k, v in row.items() if k != "formatted_context"} if isinstance(row, dict) else row for row in rows
    ]


def _too_large(path: Path) -> UsageError:
    return UsageError(f"{path} holds more than {LARGEST_FILE / 2**30:g} GiB, the limit. Split it.")


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    if path.stat().st_size > LARGEST_FILE:
        raise _too_large(path)
    if kind_of(path) != "gzip":
        yield path
        return
    with scratch_folder() as scratch:
        plain = scratch / "unpacked"
        try:
            with gzip.open(path) as source, plain.open("wb") as target:
                while block := source.read(2**22):
                    if target.tell() + len(block) > LARGEST_FILE:
                        raise _too_large(path)
                    target.write(block)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise UsageError(f"{path} is a damaged or unfinished gzip file. Download it again.") from None
        yield plain
