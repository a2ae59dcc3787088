"""Draws the figures that need a key: score against cost, sweep curves and stacked bars."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from math import ceil, dist
from typing import TYPE_CHECKING, Any

from memtrial.report.figures import (
    CLAIMED,
    COMPUTED,
    HEAT,
    INK,
    LINE,
    MUTED,
    PAPER,
    RULE,
    WIDE,
    Row,
    canvas,
    figure_of,
    text_height,
    text_width,
    wrapped,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Point = tuple[float, Row]  # an amount, and the score at it
Box = tuple[float, float, float, float]  # left, bottom, right and top, in points

_LEFT, _RIGHT, _TOP, _BOTTOM, _PANEL = 36, 12, 14, 34, 190  # points
_LOG_FROM = 30  # the ratio of the largest amount to the smallest
_NEAR, _SAME_SPOT, _SYMBOL = 6, 8, 24  # points: from a mark to its label, between marks that share one, and in a key
_SIDES = ((1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1), (0, 1), (0, -1))
# A shape or a pattern always says what a colour says.
_LINES: list[dict[str, Any]] = [
    {"color": colour, "marker": marker, "ls": dashes}
    for dashes in ("-", "--", ":")
    for colour, marker in ((COMPUTED, "o"), (CLAIMED, "s"), (INK, "^"), (MUTED, "D"))
]
MOST_CURVES = len(_LINES)
_FILLS: list[dict[str, Any]] = [
    {"fc": PAPER, "ec": INK, "hatch": "xxxxx"},
    {"fc": CLAIMED, "ec": PAPER},
    {"fc": PAPER, "ec": CLAIMED, "hatch": "/////"},
    {"fc": PAPER, "ec": COMPUTED, "hatch": "....."},
    {"fc": COMPUTED, "ec": PAPER},
    {"fc": PAPER, "ec": HEAT, "hatch": "\\\\\\\\\\"},
    {"fc": INK, "ec": PAPER},
    {"fc": RULE, "ec": PAPER},
]


class _Key:
    """Names under a panel, in as many columns as fit, each after a symbol."""

    def __init__(self, names: Sequence[str], width: int) -> None:
        self._names, self._width = [wrapped(name, (width - _SYMBOL) // 6) for name in names], width
        self._column = text_width(self._names) + _SYMBOL + 16
        self._rows = ceil(len(names) / max(1, (width - 4) // self._column))
        self._step = max(map(text_height, self._names)) + 3
        self.height = self._rows * self._step + 4

    def draw(self, axes: "Axes", symbol: Callable[["Axes", int, float, float], object]) -> None:
        """Draw the key at the foot of the figure. `symbol` draws that of one name, at a place in points."""
        figure = figure_of(axes)
        key = figure.add_axes((0, 0, 1, self.height / 72 / figure.get_figheight()))
        key.set(xlim=(0, self._width), ylim=(self.height, 0))
        key.set_axis_off()
        for at, name in enumerate(self._names):
            x, y = 4 + at // self._rows * self._column, (at % self._rows + 0.5) * self._step + 2
            symbol(key, at, x, y)
            key.text(x + _SYMBOL, y, name, va="center")


def scatter(points: Sequence[Point], axis: str, width: int) -> "Figure":
    """Draw score against cost. Each point has its name beside it or, if the names would collide, a number."""
    points = sorted(points, key=lambda point: (-(point[1].value or 0), point[0]))
    axes = _scatter(points, axis, width, 0)
    if _label(axes, points, [wrapped(row.label, 30 if width == WIDE else 18) for _, row in points], merge=False):
        return figure_of(axes)
    key = _Key([row.label for _, row in points], width)
    axes = _scatter(points, axis, width, key.height)
    _label(axes, points, [str(at + 1) for at in range(len(points))], merge=True)
    key.draw(
        axes, lambda on, at, x, y: on.text(x + _SYMBOL - 6, y, str(at + 1), ha="right", va="center", weight="bold")
    )
    return figure_of(axes)


def curves(series: Mapping[str, Sequence[Point]], axis: str, width: int, measure: str = "Score (%)") -> "Figure":
    """Draw the score against a swept value, with one line for each of up to MOST_CURVES series."""
    from matplotlib.transforms import offset_copy

    key = _Key(list(series), width)
    axes = canvas(width, _TOP + _PANEL + _BOTTOM + key.height, _LEFT, _RIGHT, _TOP, _BOTTOM + key.height)
    bars: list[Sequence[Any]] = []
    for points, style in zip(series.values(), _LINES, strict=False):
        axes.plot([amount for amount, _ in points], [row.value or 0 for _, row in points], ms=5, lw=1.3, **style)
        _intervals(axes, points, style["color"])
        bars.append(axes.lines[sum(map(len, bars)) :])
    amounts = sorted({amount for points in series.values() for amount, _ in points})
    _scales(axes, amounts, wrapped(axis, width // 7), width)
    axes.set_ylabel(measure)
    low, high = (axes.transLimits.transform(axes.transScale.transform((x, 0)))[0] for x in amounts[:2])
    if len(amounts) <= width // 50 and (high - low) * width > 30:  # the values themselves, where they stay apart
        axes.set_xticks(amounts)
    for at, lines in enumerate(bars):  # side by side, so that no bar hides another
        shift = min(3.5, 14 / len(bars)) * (at - (len(bars) - 1) / 2)
        for line in lines:
            line.set_transform(offset_copy(axes.transData, figure_of(axes), shift, units="points"))
    key.draw(axes, lambda on, at, x, y: on.plot([x, x + 9, x + 18], [y] * 3, markevery=[1], ms=5, **_LINES[at]))
    return figure_of(axes)


def stacked_bars(
    groups: Mapping[str, Mapping[str, Sequence[float]]], parts: Sequence[str], axis: str, width: int
) -> "Figure":
    """Draw one bar for each row, divided into parts, in groups. On a phone a row's name goes above its bar."""
    from matplotlib.patches import Rectangle

    wide, rows = width == WIDE, {label: values for group in groups.values() for label, values in group.items()}
    present = [at for at in range(len(parts)) if any(values[at] for values in rows.values())]
    key, labels = _Key([parts[at] for at in present], width), [wrapped(label, 34 if wide else 46) for label in rows]
    headings = [wrapped(name, width // 6) * (not at) for name, group in groups.items() for at in range(len(group))]
    heights = [max(20, text_height(label) + 6) if wide else text_height(label) + 22 for label in labels]
    above = [text_height(heading) + 12 if heading else 0 for heading in headings]
    left = text_width(labels) + 14 if wide else 8
    axes = canvas(width, sum(heights + above) + _BOTTOM + key.height + 4, left, 34, 4, _BOTTOM + key.height)
    y = 0.0
    edge: dict[str, Any] = {"xycoords": ("figure fraction", "data"), "annotation_clip": False}
    for heading, room, label, values, tall in zip(headings, above, labels, rows.values(), heights, strict=True):
        if heading:
            axes.annotate(heading, (4 / width, y + room - 2), va="bottom", weight="bold", **edge)
        y, x = y + room + tall, 0.0
        middle = y - (tall / 2 if wide else 10)
        place = (4 / width, middle if wide else (y - tall + middle - 7) / 2)
        axes.annotate(label, place, va="center", **edge)
        for at in (at for at in present if values[at]):
            axes.add_patch(Rectangle((x, middle - 7), values[at], 14, lw=0.6, **_FILLS[at]))
            x += values[at]
        axes.annotate(f"{x:.1f}", (x, middle), (4, 0), textcoords="offset points", va="center", annotation_clip=False)
    most = max(map(sum, rows.values()))
    axes.set(xlim=(0, min(100, 5 * ceil(most / 5))), ylim=(y, 0), yticks=[], xlabel=axis)
    axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    axes.spines["bottom"].set_visible(True)
    key.draw(axes, lambda on, at, x, y: on.add_patch(Rectangle((x, y - 5), 18, 10, lw=0.6, **_FILLS[present[at]])))
    return figure_of(axes)


def _scatter(points: Sequence[Point], axis: str, width: int, under: float) -> "Axes":
    axes = canvas(width, _TOP + _PANEL + _BOTTOM + under, _LEFT, _RIGHT, _TOP, _BOTTOM + under)
    _intervals(axes, points, COMPUTED)
    for amount, row in points:
        axes.plot(amount, row.value or 0, "o", ms=7, mfc=COMPUTED, mec=PAPER, mew=0.8, clip_on=False, zorder=3)
    _scales(axes, [amount for amount, _ in points], axis, width)
    return axes


def _intervals(axes: "Axes", points: Sequence[Point], colour: str) -> None:
    for amount, row in points:
        if row.ends:
            axes.plot([amount] * 2, row.ends, color=colour, lw=1, solid_capstyle="butt", clip_on=False)


def _scales(axes: "Axes", amounts: Sequence[float], axis: str, width: int) -> None:
    """Set the axes of score against an amount, with a log scale for amounts that lie far apart."""
    from matplotlib.ticker import FuncFormatter

    least, most = min((amount for amount in amounts if amount), default=1), max(amounts) or 1
    if least > 0 and most > _LOG_FROM * least:
        decade = 10.0 ** int(f"{least:e}".partition("e")[2])
        axes.set_xscale("symlog", linthresh=decade, linscale=0.5)  # a log scale that has room for zero
        axes.set_xlim(0.8 * decade if min(amounts) else -0.2 * decade, 1.6 * most)
        axis += " (log scale)"
    else:
        axes.set_xlim(0 if min(amounts) > 0 else min(amounts) - 0.03 * abs(most), most + 0.1 * abs(most))
        axes.locator_params(axis="x", nbins=6 if width == WIDE else 4, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x / 1000:g}k" if x >= 1000 else f"{x:g}"))
    low, high = axes.get_ylim()
    axes.set(ylim=(max(0, 5 * ((low - 1) // 5)), min(100, 5 * (high // 5 + 1))), ylabel="Score (%)", xlabel=axis)
    axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
    axes.grid()
    axes.spines[["left", "bottom"]].set_visible(True)


def _label(axes: "Axes", points: Sequence[Point], labels: Sequence[str], *, merge: bool) -> bool:
    """Put each label on the freest side of its point, and tell whether all are clear of everything else.

    With `merge` the labels are numbers, and points on one spot share one label.
    """
    scale = 72 / figure_of(axes).dpi

    def at(amount: float, score: float) -> tuple[float, float]:
        x, y = axes.transData.transform((amount, score))
        return round(scale * x, 2), round(scale * y, 2)  # so that machines agree

    spots = [at(amount, row.value or 0) for amount, row in points]
    taken: list[Box] = [(x - 5, y - 5, x + 5, y + 5) for x, y in spots]
    for (amount, row), (x, _) in zip(points, spots, strict=True):
        taken += [(x - 1, at(amount, row.ends[0])[1], x + 1, at(amount, row.ends[1])[1])] if row.ends else []
    groups: dict[int, list[str]] = {}
    for index, label in enumerate(labels):
        close = [other for other in groups if dist(spots[other], spots[index]) < _SAME_SPOT]
        if close and not merge:
            return False
        groups.setdefault(close[0] if close else index, []).append(label)
    left, bottom, right, top = (scale * edge for edge in axes.bbox.extents)
    clear = True
    for index, shared in groups.items():
        (x, y), text = spots[index], wrapped(_ranges([int(number) for number in shared]), 18) if merge else shared[0]
        wide, tall = text_width([text]) + 2, text_height(text)
        centres = [
            (x + dx * (_NEAR + wide / 2), y + dy * (_NEAR + tall - LINE) / 2 + dy * LINE / 2) for dx, dy in _SIDES
        ]
        boxes = [(cx - wide / 2, cy - tall / 2, cx + wide / 2, cy + tall / 2) for cx, cy in centres]
        costs = [
            sum(_overlap(box, other) for other in taken)
            + 9 * (wide * tall - _overlap(box, (left, bottom, right + _RIGHT, top + _TOP)))
            for box in boxes
        ]
        best = min(range(len(boxes)), key=lambda side: round(costs[side]))
        clear &= round(costs[best]) == 0
        taken.append(boxes[best])
        axes.annotate(text, centres[best], xycoords="figure points", ha="center", va="center")
    return clear


def _ranges(numbers: Sequence[int]) -> str:
    """List rising numbers, with three or more in a row as a range."""
    rows = ([number for _, number in row] for _, row in groupby(enumerate(numbers), lambda item: item[1] - item[0]))
    return ", ".join(f"{row[0]}\N{EN DASH}{row[-1]}" if len(row) > 2 else ", ".join(map(str, row)) for row in rows)


def _overlap(a: Box, b: Box) -> float:
    return max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
