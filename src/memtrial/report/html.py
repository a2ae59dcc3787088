"""Renders the report as one HTML file that loads nothing. page/ has its template, style and script."""

import base64
import gzip
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from memtrial import __version__
from memtrial.audit.findings import Finding
from memtrial.io.console import counted, printable
from memtrial.io.files import yaml_text
from memtrial.report.figures import NARROW, WIDE, Draw, inline_svg
from memtrial.results.run_folder import RunFolder
from memtrial.tables.table import Table, panels

_PAGE = Path(__file__).with_name("page")
# Smaller data stays plain JSON, whose bytes do not depend on the build of zlib.
_COMPRESSED_FROM = 1_000_000
_SCRIPTS = ("address.js", "data.js", "filters.js", "views.js", "questions.js", "report.js")  # joined in this order
_GLUED_N = "n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"
_TABLE_ROOM, _LONGEST_UNBROKEN = 108, 18  # in characters: a printed page, and a name before it wraps


@dataclass(frozen=True)
class Chart:
    name: str  # of its files
    draw: Draw
    caption: str
    tables: Sequence[Table]  # the same numbers, for those who cannot see the figure
    dataset: str = ""  # where its section has several
    caveat: str = ""  # that must be read with the figure


@dataclass(frozen=True)
class Section:
    name: str
    heading: str
    lead: str
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()  # that no figure stands for


@dataclass(frozen=True)
class StudyNotes:
    """What a published study says of its runs."""

    heading: str
    notes: list[str]


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    conclusions: list[str]  # one for each dataset
    caveats: list[str]
    studies: list[StudyNotes]
    sections: list[Section]
    findings: dict[str, list[Finding] | None]  # by run; None where it could not be audited
    example_keys: dict[tuple[str, str], str]  # what names an example in the page's address, by run and id
    data: dict[str, Any]  # for the script; page/data.js names its fields
    protocols: Table
    runs: Sequence[RunFolder]

    @property
    def charts(self) -> list[Chart]:
        return [chart for section in self.sections for chart in section.charts]


def render(report: Report) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value,
    )
    script = page_script()
    data_type, data = _embedded(report.data)
    return environment.get_template("report.html").render(
        report=report,
        style=(_PAGE / "report.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data_type=data_type,
        data=data,
        version=__version__,
        drawn=_drawn,
        panels=_panels,
        unbroken=_unbroken,
        breakable=_breakable,
        urlencode=urlencode,
        counted=counted,
        yaml_text=yaml_text,
    )


def page_script() -> str:
    return "\n".join(['"use strict";', *((_PAGE / name).read_text("utf-8") for name in _SCRIPTS)])


def _drawn(chart: Chart) -> Iterator[tuple[str, str, int]]:
    """Yield, for each layout, its CSS class, the SVG, and the least width in pixels at which it can be read."""
    for kind, width in (("wide", WIDE), ("narrow", NARROW)):
        svg = inline_svg(chart.draw, chart.name, width)
        points = float(svg.partition('width="')[2].partition("pt")[0])
        yield kind, svg, round(1.12 * points)


def _panels(table: Table) -> Iterator[Table]:
    """Split a table into several that each fit a printed page. A cell's words may wrap, so its longest one counts."""
    widths = [
        min(_LONGEST_UNBROKEN, max(len(word) for word in [*header.split(), *_unbroken(cells, numeric)]))
        for header, numeric, *cells in zip(table.header, table.numeric, *table.rows, strict=True)
    ]
    for columns in panels(widths, _TABLE_ROOM):
        header, *rows = ([row[at].replace("n = ", _GLUED_N) for at in columns] for row in (table.header, *table.rows))
        yield replace(table, header=header, rows=rows)


def _unbroken(cells: Sequence[str], numeric: bool) -> list[str]:
    """Return the parts of cells that should each stay on one line, such as a score and its interval."""
    return [part for cell in cells for part in (re.split(r"(?<=,) | +(?=\()", cell) if numeric else [cell])]


def _breakable(text: str) -> list[str]:
    """Split a text at the places where a long name in it, such as system=bm25,system.top_k=5, may wrap."""
    parts = [""]
    for word in re.split(r"(?<= )", text):
        first, *others = re.split(r"(?<=[,=_/])(?=[^\W\d])", word) if len(word) > _LONGEST_UNBROKEN else [word]
        parts[-1:] = [parts[-1] + first, *others]
    return parts


def _embedded(data: object) -> tuple[str, str]:
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    if len(text) < _COMPRESSED_FROM:
        return "application/json", text.replace("<", "\\u003c")  # so that no answer can end the element
    return "application/gzip", base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
