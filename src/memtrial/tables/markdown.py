"""Renders tables as GitHub's markdown."""

import re

from memtrial.tables.table import Table, one_line

# Only what GitHub or pandoc would act on, so that the source reads well too.
_ACTIVE = re.compile(r"[\\|`*<>\[\]~^]|(?<![^\W_])@|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|\$(?=.*\$)")
_BLOCK_START = re.compile(r"^(\d*)([#+=-]|(?<=\d)[.)](?= ))")


def escape(text: str) -> str:
    return _ACTIVE.sub(lambda found: "\\" + found[0], one_line(text))


def render(table: Table) -> str:
    rows = [[escape(cell) for cell in row] for row in (table.full_header, *table.rows)]
    for row, column in table.bold:
        rows[row + 1][column] = f"**{rows[row + 1][column]}**"
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    layout = list(zip(widths, table.numeric, strict=True))
    rows.insert(1, ["-" * (width - 1) + (":" if right else "-") for width, right in layout])
    lines = [
        "| " + " | ".join(c.rjust(w) if right else c.ljust(w) for c, (w, right) in zip(row, layout, strict=True)) + " |"
        for row in rows
    ]
    return "\n\n".join([_paragraph(table.caption), "\n".join(lines), *map(_paragraph, table.notes)]) + "\n"


def _paragraph(text: str) -> str:
    return _BLOCK_START.sub(r"\1\\\2", escape(text.strip()))
