"""Builds every table of paired differences. A caller chooses the rows, and the columns by their headings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from memtrial.analysis.paired import Difference
from memtrial.results.comparability import differences, other_differences, unknowns
from memtrial.results.run_folder import RunFolder
from memtrial.tables.table import MISSING, Table, percent, signed, signed_span

WEIGHTED = "The score weighs its questions unequally and the counts do not, so the two can point different ways."


@dataclass(frozen=True)
class PairedRow:
    """A minus B, after the cells that label it. `gap` is None where the two share no question."""

    labels: Sequence[str]
    gap: Difference | None
    runs: tuple[RunFolder, RunFolder] | None = None  # A and B, for the columns on their protocols
    holm_p: float | None = None


def _unlike(row: PairedRow, apart_from: str = "system") -> tuple[list[str], list[str]]:
    assert row.runs, "a column on protocols needs the runs"
    return other_differences(*row.runs, apart_from)


def _also_differs_in(row: PairedRow) -> str:
    known, unknown = _unlike(row)
    return ", ".join([*known, *(f"perhaps {part}" for part in unknown)]) or "nothing stated"


def _like_for_like(row: PairedRow) -> str:
    assert row.runs, "a column on protocols needs the runs"
    kinds = {
        "differs": [part for part in differences(row.runs) if part != "system"],
        "not stated": list(unknowns(row.runs)),
    }
    reasons = "; ".join(f"{kind}: {', '.join(parts)}" for kind, parts in kinds.items() if parts)
    return f"no ({reasons})" if reasons else "yes"


def _finding(gap: Difference) -> str:
    return "cannot be told apart" if not gap.significant else "above" if gap.difference > 0 else "below"


_OF_THE_GAP: dict[str, Callable[[Difference], str]] = {
    **dict.fromkeys(("n", "Paired n"), lambda gap: f"{gap.questions:,}"),
    **dict.fromkeys(("A", "Score"), lambda gap: percent(gap.score_a)),
    **dict.fromkeys(("B", "Its score"), lambda gap: percent(gap.score_b)),
    **dict.fromkeys(("A - B", "Difference", "Effect"), lambda gap: signed(gap.difference)),
    **dict.fromkeys(("95% interval", "Its 95% interval"), lambda gap: signed_span(gap.ci95)),
    "Only A": lambda gap: f"{gap.only_a:,}",
    "Only B": lambda gap: f"{gap.only_b:,}",
    "McNemar p": lambda gap: f"{gap.mcnemar_p:.2g}",
    "Finding": _finding,
}
_OF_THE_ROW: dict[str, Callable[[PairedRow], str]] = {
    "Holm p": lambda row: MISSING if row.holm_p is None else f"{row.holm_p:.2g}",
    "Differs in": lambda row: ", ".join(_unlike(row, "")[0]) or MISSING,
    "Not stated": lambda row: ", ".join(_unlike(row, "")[1]) or MISSING,
    "Also differs in": _also_differs_in,
    "Like for like": _like_for_like,
}


def paired_table(
    name: str,
    caption: str,
    labels: Sequence[str],
    columns: Sequence[str],
    rows: Iterable[PairedRow],
    notes: Sequence[str] = (),
    stub: int = 1,
) -> Table:
    """Return a table whose header is `labels`, then `columns`, which are keys of the two mappings above."""
    rows = list(rows)
    cells = [[*row.labels, *(_cell(row, column) for column in columns)] for row in rows]
    weighted = "Only A" in columns and any(row.gap and row.gap.weighted for row in rows)
    return Table(name, caption, [*labels, *columns], cells, [*notes, *[WEIGHTED] * weighted], stub=stub)


def in_one_cell(gap: Difference | None) -> str:
    return f"{signed(gap.difference)} ({signed_span(gap.ci95)}), n = {gap.questions:,}" if gap else MISSING


def _cell(row: PairedRow, column: str) -> str:
    if not row.gap:
        return MISSING
    return _OF_THE_GAP[column](row.gap) if column in _OF_THE_GAP else _OF_THE_ROW[column](row)
