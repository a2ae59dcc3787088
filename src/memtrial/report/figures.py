"""Draws the figures, and saves them so that the same numbers give the same bytes."""

import io
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from memtrial.io.console import warn_once
from memtrial.io.files import replacing
from memtrial.tables.table import MISSING, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Colour-blind readers tell blue from orange. In a page each colour becomes the CSS variable of its name.
INK, MUTED, RULE, PANEL, PAPER = "#1c2128", "#59636e", "#dde1e6", "#f5f7f9", "#ffffff"
COMPUTED, CLAIMED, HEAT = "#0067a3", "#b04a00", "#3d9bd6"
_VARIABLES = {INK: "ink", MUTED: "muted", RULE: "rule", PANEL: "panel", PAPER: "paper"}
_VARIABLES |= {COMPUTED: "computed", CLAIMED: "claimed", HEAT: "heat"}
WIDE, NARROW = 504, 252  # in points: the text of a paper, and a phone
FONT, LINE = 8.5, 10.5
Draw = Callable[[int], "Figure"]  # given its width

_STYLE = {
    "font.size": FONT,
    "text.parse_math": False,  # a label may hold a dollar sign
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": MUTED,
    "grid.color": RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "pdf.fonttype": 42,
    "pdf.compression": 0,  # builds of zlib differ
}
_UNSTAMPED = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}
_AXIS = 32  # points under the panel
_CELL, _LEAST_COLUMN = 20, 21  # points
_MOST_LINES, _LONGEST_WORD = 4, 40
Mark = Literal["solid", "hollow", "untested", "claim"]
# The shape, its size, and the colours of its face and edge.
MARKS: dict[Mark, tuple[str, float, str, str]] = {
    "solid": ("o", 6, COMPUTED, COMPUTED),
    "hollow": ("o", 6, PAPER, COMPUTED),
    "untested": ("s", 5, MUTED, MUTED),
    "claim": ("D", 5, PAPER, CLAIMED),
}


def write_figure(draw: Draw, name: str, folder: Path) -> list[str]:
    """Write a figure as SVG and PDF, and return the names of the files."""
    with _styled({"svg.hashsalt": name}) as caught:
        figure = draw(WIDE)
        for kind, metadata in _UNSTAMPED.items():
            with replacing(folder / f"{name}.{kind}") as file:
                figure.savefig(file, format=kind, metadata=metadata)
    if any("missing from font" in str(warning.message) for warning in caught):
        warn_once("the figures' font lacks a character of a label, so the SVG and PDF files show a box for it.")
    return [f"{name}.{kind}" for kind in _UNSTAMPED]


def inline_svg(draw: Draw, name: str, width: int) -> str:
    """Draw a figure for a page, where its text stays text and its colours follow the theme."""
    with _styled({"svg.hashsalt": f"{name}{width}", "svg.fonttype": "none"}):
        draw(width).savefig(file := io.StringIO(), format="svg", metadata=_UNSTAMPED["svg"], transparent=True)
    svg = file.getvalue()
    svg = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"', "", svg[svg.index("<svg") :])
    return re.sub(r"<[^>]*>", lambda tag: _themed(tag[0]), re.sub(r">\s+<", "><", svg))


def canvas(width: float, height: float, left: float, right: float, top: float, bottom: float) -> "Axes":
    """Make a figure with one bare panel. The margins are in points, so no size depends on a layout solver."""
    from matplotlib.figure import Figure

    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (top + bottom) / height)
    axes = Figure(figsize=(width / 72, height / 72)).add_axes(box)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.set_axisbelow(True)
    return axes


def figure_of(axes: "Axes") -> "Figure":
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


def wrapped(label: str, characters: int) -> str:
    """Break a label into lines, between words or else after a sign such as = or _. Only a huge word is cut."""
    lines = [""]
    for word in re.findall(r"(?:[^ ,]|(?<=\d),(?=\d))*[ ,]*", one_line(label)):
        for piece in [word] if len(word.rstrip()) <= characters else re.split(r"(?<=[=_/:-])|(?<=\D\.)", word):
            if lines[-1] and len((lines[-1] + piece).rstrip()) > characters:
                lines.append("")
            lines[-1] += piece
    longest = max(characters, _LONGEST_WORD)
    lines = [line if len(line) <= longest else f"{line[:longest]}…" for line in map(str.rstrip, lines)]
    return "\n".join(lines[:_MOST_LINES]).rstrip() + "…" * any(lines[_MOST_LINES:])


def text_height(label: str) -> float:
    return LINE * (label.count("\n") + 1)


def text_width(labels: Iterable[str]) -> int:
    """Measure the longest line, in whole points."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    lines, font = (line for label in labels for line in label.splitlines()), FontProperties(size=FONT)
    return round(max((text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines), default=0))


@contextmanager
def _styled(settings: dict[str, Any]) -> Iterator[list[warnings.WarningMessage]]:
    import matplotlib.style

    with matplotlib.style.context(["default", _STYLE | settings]), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught


def _themed(tag: str) -> str:
    tag = re.sub(r"#[0-9a-f]{6}\b", lambda c: f"var(--{_VARIABLES[c[0]]})" if c[0] in _VARIABLES else c[0], tag)
    return re.sub(r"\s+", " ", re.sub(r'font-family: [^;"]*;?', "", tag))


@dataclass(frozen=True)
class Row:
    """One estimate in a figure, in percent."""

    label: str
    value: float | None
    ends: tuple[float, float] | None
    stated: str  # the numbers, as they are printed beside the row
    mark: Mark = "solid"


class Band(NamedTuple):
    """A heading over several columns of a heat map."""

    title: str
    code: str  # shown where the title does not fit
    columns: int


def forest(groups: Mapping[str, Sequence[Row]], axis: str, width: int, *, around_zero: bool = False) -> "Figure":
    """Draw one row per estimate, with its interval, in groups. On a phone a row's words go above its mark."""
    wide, rows = width == WIDE, [row for group in groups.values() for row in group]
    numbers = text_width(row.stated.replace("-", "+") for row in rows)
    labels = {row.label: wrapped(row.label, 34 if wide else (width - numbers - 12) // 5) for row in rows}
    left, right = (text_width(labels.values()) + 18, numbers + 18) if wide else (8, 8)

    headings, placed, y = [], [], 0.0
    for heading, group in groups.items():
        if heading := wrapped(heading, width // 6):
            y += text_height(heading) + (14 if y else 4)
            headings.append((heading, y - 3, group[0].mark == "claim"))
        for row in group:
            tall = text_height(labels[row.label])
            top, words = y, y + 4 + tall / 2
            y += tall + (8 if wide else 19)
            placed.append((row, top, y, words, words if wide else y - 8))

    axes = canvas(width, y + 4 + _AXIS, left, right, 0, _AXIS)
    inner, ruled = width - left - right, []
    edge: dict[str, Any] = {"xycoords": ("figure fraction", "data"), "annotation_clip": False}
    for heading, y_heading, claim in headings:
        axes.annotate(
            heading, (4 / width, y_heading), va="bottom", weight="bold", color=CLAIMED if claim else INK, **edge
        )
    for row, top, bottom, y_words, y_mark in placed:
        axes.axhspan(top + 1, bottom - 1, -left / inner, 1 + right / inner, fc=PANEL, zorder=0, clip_on=False)
        # The grid stays clear of any words.
        ruled.append((top + 1 if wide else y_mark - 6, bottom - 1))
        shape, size, face, colour = MARKS[row.mark]
        axes.annotate(labels[row.label], (4 / width, y_words), va="center", **edge)
        axes.annotate(
            row.stated.replace("-", "\N{MINUS SIGN}"), (1 - 4 / width, y_words), va="center", ha="right", **edge
        )
        if row.ends:
            axes.plot(row.ends, [y_mark] * 2, color=colour, lw=1.6, solid_capstyle="butt")
        if row.value is not None:
            axes.plot(row.value, y_mark, shape, ms=size, mfc=face, mec=colour, mew=1.3, clip_on=False)
    if around_zero:
        low, high = axes.get_xlim()
        margin = 0.05 * (max(high, 0) - min(low, 0))
        axes.set_xlim(min(low, -margin), max(high, margin))
    else:
        low, high = axes.get_xlim() if any(row.value is not None for row in rows) else (0, 100)
        axes.set_xlim(max(0, 10 * ((low - 1) // 10)), min(100, 10 * (high // 10 + 1)))
    axes.set(ylim=(y + 4, 0), yticks=[], xlabel=axis)
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    low, high = axes.set_xlim(axes.get_xlim())
    for x in (x for x in axes.get_xticks() if low <= x <= high):
        colour = MUTED if around_zero and not x else RULE
        axes.plot([x] * 3 * len(ruled), [end for ends in ruled for end in (*ends, nan)], c=colour, lw=0.8, zorder=1)
    axes.spines["bottom"].set_visible(True)
    return figure_of(axes)


def heat_map(
    rows: Mapping[str, Sequence[float | None]],
    columns: Sequence[str],
    width: int,
    *,
    bands: Sequence[Band] = (),
    doubted: Collection[tuple[str, int]] = (),
) -> "Figure":
    """Draw scores in percent by run and category. With many columns it grows wider than `width`.

    A cell that is `doubted`, by its row and the number of its column, gets a question mark.
    """
    from matplotlib.patches import Rectangle

    wide = width == WIDE
    labels = [wrapped(label, 34 if wide else 46) for label in rows]
    left = text_width(labels) + 12 if wide else 1
    column = max((width - left - 1) / len(columns), _LEAST_COLUMN)
    headings = [wrapped(name, max(11, int(column / 5))) for name in columns]
    if upright := text_width(headings) > column - 1:
        headings = [wrapped(name, 28) for name in columns]
    under_bands = 8 + (text_width(headings) if upright else max(map(text_height, headings)))
    titles = [wrapped(band.title, max(13, int(column * band.columns / 5))) for band in bands]
    if any(text_width([title]) > column * band.columns - 2 for title, band in zip(titles, bands, strict=True)):
        titles = [wrapped(band.code, int(column * band.columns / 5)) for band in bands]
    top = under_bands + max((text_height(title) + 8 for title in titles), default=0)

    placed, y = [], 0.0
    for label in labels:
        tall = max(_CELL, text_height(label) + 4) if wide else _CELL
        y += tall + (0 if wide else text_height(label) + 7)
        placed.append((y - tall, tall))

    axes = canvas(left + column * len(columns) + 1, top + y + 1, left, 1, top, 1)
    axes.set(xlim=(0, len(columns)), ylim=(y, 0), xticks=[], yticks=[])
    known = {score for scores in rows.values() for score in scores if score is not None}
    for x, heading in enumerate(headings):
        axes.text(x + 0.5, -4, heading, ha="center", va="bottom", rotation=90 * upright, color=MUTED)
    start = 0
    for title, band in zip(titles, bands, strict=True):
        axes.text(start + band.columns / 2, -under_bands - 4, title, ha="center", va="bottom")
        axes.plot([start + 0.06, start + band.columns - 0.06], [-under_bands - 1] * 2, c=MUTED, lw=0.8, clip_on=False)
        start += band.columns
    for label, (y, tall), (row, scores) in zip(labels, placed, rows.items(), strict=True):
        axes.text((1 - left) / column, y + (tall / 2 if wide else -2), label, va="center" if wide else "bottom")
        for x, score in enumerate(scores):
            if score is None:
                axes.text(x + 0.5, y + tall / 2, MISSING, ha="center", va="center", color=MUTED)
                continue
            shade = round(0.08 + 0.92 * (score - min(known)) / (max(known) - min(known) or 1), 3)
            axes.add_patch(Rectangle((x + 0.75 / column, y + 0.75), 1 - 1.5 / column, tall - 1.5, fc=HEAT, alpha=shade))
            number = f"{score:.1f}" if column > 30 else f"{score:.0f}"
            number += "?" * ((row, x) in doubted)
            axes.text(x + 0.5, y + tall / 2 + 0.5, number, ha="center", va="center")
    return figure_of(axes)
