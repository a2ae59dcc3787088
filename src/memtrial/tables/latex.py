"""Renders tables as LaTeX. They need booktabs and nothing else, and compile under pdflatex."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from memtrial.tables.table import Table, one_line

_SPELLINGS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    # After the end of a row, these would be read as its arguments.
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "≥": r"$\geq$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "…": r"\dots{}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{LEFT SINGLE QUOTATION MARK}": "`",
    "“": "``",
    "”": "''",
}
_IN_EVERY_FONT = "ßæÆœŒøØłŁ¡¿§°£€©\N{LATIN SMALL LETTER DOTLESS I}"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"

Environment = Literal["table", "table*", "tabular"]
_NEEDS = r"% Needs \usepackage{booktabs}."
_SHRINK = r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
# In points, for \small type in the narrowest of the usual two-column classes.
_COLUMN, _PAGE, _CHARACTER, _PADDING = 215, 450, 4.7, 8
_HEADING_LINE = 10  # characters


@dataclass(frozen=True)
class Style:
    environment: Environment | None = None  # by default table, or table* for a grouped table that needs the width
    label: str | None = None  # by default tab:NAME
    verbatim: frozenset[str] = frozenset()  # texts that the user gave as LaTeX

    def text(self, text: str) -> str:
        """Escape a text, apart from the pieces of it that are LaTeX already."""
        given = "|".join(map(re.escape, sorted(filter(None, self.verbatim), key=len, reverse=True)))
        pieces = re.split(f"({given})", text) if given else [text]
        return "".join(piece if at % 2 else escape(piece) for at, piece in enumerate(pieces))

    def length(self, text: str) -> int:
        """Estimate how many characters of a text are printed. The commands in the user's LaTeX are not."""
        for given in sorted(self.verbatim, key=len, reverse=True):
            text = text.replace(given, re.sub(r"\\[A-Za-z]+|[{}$_^]", "", given))
        return len(text)


PLAIN = Style()


def escape(text: str) -> str:
    spelled = (_spell(character) for character in unicodedata.normalize("NFC", one_line(text)))
    # TeX would join two typed hyphens into a dash.
    return re.sub(r"\0(?=\0)", "-{}", "".join(spelled)).replace("\0", "-")


def render(table: Table, style: Style = PLAIN) -> str:
    """Return a table as a float or a bare tabular. A grouped table that is too wide is split into stacked panels."""
    columns = list(range(len(table.header)))
    if style.environment == "tabular":
        comments = [f"% {one_line(text)}" for text in (table.caption, *table.notes)]
        return "\n".join([_NEEDS, *comments, _tabular(table, columns, style)]) + "\n"
    wide = bool(table.groups) and _width(table, columns, style) > _COLUMN
    environment = style.environment or ("table*" if wide else "table")
    panels = _panels(table, _PAGE if environment == "table*" else _COLUMN, style) if table.groups else [columns]
    boxes = [f"\\sbox0{{{_tabular(table, panel, style)}}}\n{_SHRINK}\n\\usebox0" for panel in panels]
    notes = [f"{style.text(note)}\\par" for note in table.notes]
    lines = [
        f"{_NEEDS} With graphicx loaded too, a wide table shrinks to fit.",
        f"\\begin{{{environment}}}[{'tp' if environment == 'table*' else 'htbp'}]",
        r"\centering\small" + (rf"\setlength{{\tabcolsep}}{{{_PADDING // 2}pt}}" if table.groups else ""),
        f"\\caption{{{style.text(table.caption)}}}",
        f"\\label{{{style.label or f'tab:{table.name}'}}}",
        *([r"\smallskip"] if table.groups else []),  # the standard classes leave no room under a caption
        "\n\\par\\medskip\n".join(boxes),
        *([r"\par\smallskip\footnotesize\raggedright", *notes] if notes else []),
        f"\\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def _tabular(table: Table, columns: Sequence[int], style: Style) -> str:
    numeric = table.numeric
    lines = [f"\\begin{{tabular}}{{{''.join('r' if numeric[at] else 'l' for at in columns)}}}", r"\toprule"]
    if table.groups:
        lines += _group_headings([table.groups[at] for at in columns], style)
    headings = []
    for at in columns:
        stacked = [style.text(line) for line in _heading(table, at, style)]
        body = r"\\".join(f"\\strut {line}" for line in stacked)
        headings.append(f"\\shortstack[{'r' if numeric[at] else 'l'}]{{{body}}}" if stacked[1:] else stacked[0])
    lines += [_row(headings), r"\midrule"]
    for index, row in enumerate(table.rows):
        cells = [_cell(row[at], (index, at) in table.bold, style) for at in columns]
        if table.stub > 1 and index:  # the rows are grouped by their first label
            if row[0] == table.rows[index - 1][0]:
                cells[0] = ""
            else:
                lines.append(r"\addlinespace")
        lines.append(_row(cells))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _group_headings(groups: Sequence[str], style: Style) -> list[str]:
    cells, rules, start = [], "", 1
    for group, same in groupby(groups):
        size = len(list(same))
        cells.append(f"\\multicolumn{{{size}}}{{c}}{{{style.text(group)}}}")
        rules += f"\\cmidrule(lr){{{start}-{start + size - 1}}}" if group else ""
        start += size
    return [_row(cells), rules]


def _cell(text: str, bold: bool, style: Style) -> str:
    # A mark hangs outside the column, so that the digits stay aligned.
    body = text.rstrip("†‡") if text[:1].isdigit() else text
    marks = f"\\rlap{{{escape(text[len(body) :])}}}" if body != text else ""
    return (f"\\textbf{{{style.text(body)}}}" if bold else style.text(body)) + marks


def _heading(table: Table, column: int, style: Style) -> list[str]:
    """Return the lines of a column's heading. In a grouped table a long one is broken between its words."""
    text = one_line(table.header[column])
    if not table.groups or column < table.stub or text in style.verbatim:
        return [text]
    lines = textwrap.wrap(text.replace("_", "_ "), _HEADING_LINE, break_long_words=False)
    return [line.replace("_ ", "_") for line in lines] or [""]


def _width(table: Table, columns: Sequence[int], style: Style) -> float:
    """Estimate how wide these columns are, in points."""
    total = 0.0
    for group, same in groupby(columns, table.groups.__getitem__):
        texts = [[*_heading(table, at, style), *(row[at] for row in table.rows)] for at in same]
        own = sum(_CHARACTER * max(map(style.length, column)) + _PADDING for column in texts)
        total += max(own, _CHARACTER * style.length(group) + _PADDING)
    return total


def _panels(table: Table, room: float, style: Style) -> list[list[int]]:
    """Split the columns into panels that fit, each led by the rows' labels. A group stays whole if it can."""
    stub = list(range(table.stub))
    panels = [stub]
    for _, same in groupby(range(table.stub, len(table.header)), table.groups.__getitem__):
        group = list(same)
        fits = _width(table, stub + group, style) <= room
        for piece in [group] if fits else [[column] for column in group]:
            starts_anew = not fits and piece[0] == group[0]
            if panels[-1] != stub and (starts_anew or _width(table, panels[-1] + piece, style) > room):
                panels.append(stub)
            panels[-1] = panels[-1] + piece
    return panels


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _spell(character: str) -> str:
    if character == "-":
        return "\0"
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    letter, *marks = list(unicodedata.normalize("NFD", character))
    accented = character < "\u0180" and letter.isascii() and all(mark in _ACCENTS for mark in marks)
    # pdflatex stops at a character that it has no font for.
    return character if accented or character in _IN_EVERY_FONT else f"{{[}}U+{ord(character):04X}]"
