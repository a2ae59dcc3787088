"""Arranges runs in rows and columns by their recorded settings, so that a cell holds only trials of one config."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from memtrial.errors import UsageError
from memtrial.results import comparability
from memtrial.results.comparability import YARDSTICK
from memtrial.results.config import NOT_STATED
from memtrial.results.run_folder import RunFolder
from memtrial.results.run_labels import without_trial
from memtrial.results.settings import PARTS, shown, telling_apart
from memtrial.results.trials import group_trials, settings_of, without_copies
from memtrial.tables.captions import dataset_of, with_variant
from memtrial.tables.table import MISSING

Label = tuple[str, ...]


@dataclass(frozen=True)
class Grid:
    rows: list[Label]  # one text for each setting that the rows are grouped by
    columns: list[Label]  # the value of the column's setting, then what else tells it from the others
    cells: dict[tuple[Label, Label], list[RunFolder]]

    def column(self, column: Label) -> dict[Label, list[RunFolder]]:
        return {row: self.cells[row, column] for row in self.rows if (row, column) in self.cells}


def arrange(runs: Sequence[RunFolder], rows: Sequence[str], across: str) -> Grid:
    """Place each run. Where two configs would share a cell, their rows' labels gain what tells them apart."""
    runs = without_copies(runs)
    settings = {run: settings_of(run) | {"trial": run.config.answering.trial} for run in runs}
    first_trial = {run: trials[0] for trials in group_trials(runs) for run in trials}
    known = dict.fromkeys(["run", *PARTS, *(key for each in settings.values() for key in each)])
    if unknown := [key for key in (*rows, across) if key not in known]:
        raise UsageError(f"These runs record no setting {unknown[0]!r}. Choose from: {', '.join(known)}.")

    def value(run: RunFolder, key: str) -> str:
        if key == "run" or (key == "system" and settings[run][key] == NOT_STATED):  # two such are not known to be one
            return without_trial(first_trial[run].label)
        if key == "dataset":
            return dataset_of(run) if settings[run][key] == NOT_STATED else with_variant(run)
        return MISSING if settings[run].get(key) is None else shown(key, settings[run][key])

    column_of = _columns(runs, {run: value(run, across) for run in runs})
    row_of = {run: tuple(value(run, key) for key in rows) for run in runs}
    extra: dict[Label, list[str]] = defaultdict(list)
    for (row, _), same in _cells(runs, row_of, column_of).items():
        extra[row] += telling_apart([settings_of(run) for run in same])
    for run, row in row_of.items():
        row_of[run] = _with(row, ", ".join(_setting(key, settings[run].get(key)) for key in dict.fromkeys(extra[row])))
    for same in _cells(runs, row_of, column_of).values():
        if len(groups := group_trials(same)) > 1:
            row_of |= {run: _with(row_of[run], trials[0].label) for trials in groups for run in trials}
    cells = {place: group_trials(same)[0] for place, same in _cells(runs, row_of, column_of).items()}
    order = list(dict.fromkeys(row_of.values()))
    firsts = [row[:-1] for row in order]
    return Grid(sorted(order, key=lambda row: firsts.index(row[:-1])), list(dict.fromkeys(column_of.values())), cells)


def _with(row: Label, detail: str) -> Label:
    return (*row[:-1], f"{row[-1]} ({detail})") if detail else row


def _columns(runs: Sequence[RunFolder], values: Mapping[RunFolder, str]) -> dict[RunFolder, Label]:
    columns = {}
    for value in dict.fromkeys(values.values()):
        same = [run for run in runs if values[run] == value]
        # Runs that were not asked the same questions, or not judged alike, never share a column.
        differing = {part: of for part, of in comparability.planned_differences(same).items() if part in YARDSTICK}
        for at, run in enumerate(same):
            columns[run] = (value, *(_protocol(part, texts[at], value) for part, texts in differing.items()))
    return {run: columns[run] for run in runs}


def _protocol(part: str, text: str, column: str) -> str:
    if part in ("dataset", "subset"):
        name = column.partition(" (")[0]
        return text.removeprefix(f"{name} (").removesuffix(")") if text.startswith(f"{name} (") else text
    return f"{part} {text}"


def _setting(key: str, value: Any) -> str:
    return f"{key.removeprefix('system.')}={shown(key, value)}"


def _cells(
    runs: Sequence[RunFolder], row_of: Mapping[RunFolder, Label], column_of: Mapping[RunFolder, Label]
) -> dict[tuple[Label, Label], list[RunFolder]]:
    cells = defaultdict(list)
    for run in runs:
        cells[row_of[run], column_of[run]].append(run)
    return dict(cells)
