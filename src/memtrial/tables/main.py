"""A paper's main table: a row per system, and a group of columns per benchmark."""

import statistics
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import Field, field_validator

from memtrial.analysis.cost import cost_of, dollars_per_thousand
from memtrial.analysis.paired import rank
from memtrial.analysis.scored import Arm, NothingSharedError, arm_of, pooled
from memtrial.errors import UsageError
from memtrial.io.console import counted
from memtrial.parts import Index, Options
from memtrial.results import comparability
from memtrial.results.metrics import Estimate, Interval
from memtrial.results.run_folder import ANSWERS, SCORES, RunFolder
from memtrial.tables import captions, costs
from memtrial.tables.grid import Grid, Label, arrange
from memtrial.tables.latex import Environment, Style
from memtrial.tables.table import MISSING, NOT_MEASURED, NOT_RUN, Table, percent, span

TIED, INCOMPLETE = "†", "‡"
COST_HEADING = "$/1k"
_NO_INTERVAL = Interval(low=None, high=None, unit="episode")


class MainOptions(Options):
    """The flags of `memtrial tables` that shape the main table. A sweep takes them under `table`."""

    rows: tuple[str, ...] = Field(("system",), min_length=1)
    across: str = "dataset"
    categories: bool = False
    cost: bool | None = None  # by default it is shown if any run called an LLM
    decimals: Index = Field(1, le=6)
    caption: str | None = None
    tex_label: str | None = Field(None, pattern=r"^[\w:./-]+$")
    environment: Environment | None = None
    rename: dict[str, str] = Field(default_factory=dict)
    latex_labels: bool = False

    @field_validator("rows", mode="before")
    @classmethod
    def _split(cls, rows: Any) -> Any:
        return [key.strip() for key in rows.split(",")] if isinstance(rows, str) else rows

    def style(self, labels: Sequence[str] = ()) -> Style:
        """Return the LaTeX style. `labels` are further texts that the user gave."""
        given = [*labels, *self.rename.values(), self.caption or ""] if self.latex_labels else []
        return Style(self.environment, self.tex_label, frozenset(given))


@dataclass
class _Column:
    group: str
    heading: str
    cells: dict[Label, str]
    best: set[Label] = field(default_factory=set)


def main_table(runs: Sequence[RunFolder], options: MainOptions) -> Table:
    for run in runs:
        run.require_unchanged(ANSWERS, SCORES)
    grid, names = arrange(runs, options.rows, options.across), _Names(options.rename)
    with_cost = any(cost_of(run).tokens for run in runs) if options.cost is None else options.cost
    columns = [column for label in grid.columns for column in _group(grid, label, options, names, with_cost)]
    stub = [names.heading(key) for key in options.rows]
    rows = [[*map(names.label, row), *(column.cells.get(row, MISSING) for column in columns)] for row in grid.rows]
    table = Table(
        "main",
        options.caption or _caption(runs, options.rename),
        [*stub, *(column.heading for column in columns)],
        rows,
        _notes(grid, runs, options, names, with_cost),
        groups=[""] * len(stub) + [column.group for column in columns],
        stub=len(stub),
        bold=frozenset((grid.rows.index(row), len(stub) + at) for at, c in enumerate(columns) for row in c.best),
    )
    if unused := [old for old in options.rename if old not in names.seen]:
        raise UsageError(f"The table has no {unused[0]!r} to rename. It has: {', '.join(names.seen)}.")
    return table


def _caption(runs: Sequence[RunFolder], rename: Mapping[str, str]) -> str:
    """Name each benchmark as its columns do, with its own judge."""
    judges: dict[str, dict[str, None]] = {}
    for run in runs:
        own, name = run.config.dataset.name, captions.dataset_of(run)
        name = rename.get(name) or (
            rename[own] + captions.with_variant(run).removeprefix(own) if own in rename else name
        )
        judges.setdefault(name, {})[captions.judge_of(run)] = None
    said = [f"on {name}, judged by {' or '.join(each)}" for name, each in judges.items()]
    return f"Score in percent {'; '.join(said)}."


class _Names:
    """Gives recorded names as the user wants them shown, and remembers which it has met."""

    def __init__(self, rename: Mapping[str, str]) -> None:
        self._rename = rename
        self.seen: dict[str, None] = {}

    def label(self, text: str) -> str:
        """Rename a whole label, or else the name before its settings in brackets."""
        name, bracket, rest = (text, "", "") if text in self._rename else text.partition(" (")
        self.seen[name] = None
        return self._rename.get(name, name) + bracket + rest

    def heading(self, key: str) -> str:
        return self.label(key) if key in self._rename or "." in key else self.label(key).capitalize()

    def column(self, label: Label) -> str:
        return ", ".join(map(self.label, label))


def _group(grid: Grid, label: Label, options: MainOptions, names: _Names, with_cost: bool) -> list[_Column]:
    """Return one benchmark's columns: its categories, its score with the interval, and its cost."""
    cells = grid.column(label)
    runs = [run for trials in cells.values() for run in trials]
    group = names.column(label)
    stopped = {row: text for row, trials in cells.items() if (text := _where_stopped(trials))}
    cells = {row: trials for row, trials in cells.items() if row not in stopped}
    arms = {row: arm for row, trials in cells.items() if (arm := _pool(row, trials))}
    categories = sorted({name for run in runs for name in run.metrics.by_category}) if options.categories else []
    columns = []
    for category in (*categories, None):
        own = {row: _of_category(arm, category) for row, arm in arms.items()}
        scores = {row: _estimate(trials, own.get(row), category) for row, trials in cells.items()}
        ranked = {row: e.value for row, e in scores.items() if e.score is not None and _rankable(cells[row])}
        best, tied = _standing(ranked, own)
        marks = {row: TIED * (row in tied) + INCOMPLETE * (not _complete(cells[row])) for row in cells}
        texts = {row: _percent(scores[row].score, options.decimals, marks[row]) for row in cells}
        heading = names.label(category) if category is not None else "Overall" if categories else "Score"
        columns.append(_Column(group, heading, dict.fromkeys(grid.rows, NOT_RUN) | texts | stopped, best))
    columns.append(_Column(group, "95% CI", {row: span(e.ci95, options.decimals) for row, e in scores.items()}))
    if with_cost:
        columns.append(_Column(group, COST_HEADING, {row: _dollars(trials) for row, trials in cells.items()}))
    return columns


def _where_stopped(trials: Sequence[RunFolder]) -> str:
    """Return what stands in the place of a score, if a race stopped any of the trials."""
    races = [race for run in trials if (race := run.metrics.race) and run.metrics.stopped_early]
    return f"race: {', '.join(dict.fromkeys(race.decision or 'undecided' for race in races))}" if races else ""


def _pool(row: Label, trials: Sequence[RunFolder]) -> Arm | None:
    """Return the trials' scored questions, pooled, or None if they have none or lack their per-question files."""
    with suppress(NothingSharedError):
        if all(run.has_questions for run in trials):
            return pooled(repr(row), [arm_of(run) for run in trials])
    return None


def _of_category(arm: Arm, category: str | None) -> Arm:
    return arm if category is None else replace(arm, rows=[r for r in arm.rows if r.answer.category == category])


def _estimate(trials: Sequence[RunFolder], pool: Arm | None, category: str | None) -> Estimate:
    stored = [run.metrics if category is None else run.metrics.by_category.get(category) for run in trials]
    if len(stored) == 1 and stored[0]:
        return stored[0]
    if pool:
        return pool.mean(pool.rows)
    scores = [each.value for each in stored if each and each.score is not None]
    return Estimate(score=statistics.fmean(scores) if scores else None, se=None, ci95=_NO_INTERVAL)


def _standing(scores: Mapping[Label, float], arms: Mapping[Label, Arm]) -> tuple[set[Label], set[Label]]:
    """Return the rows with the best score, and the others that `memtrial compare` could not tell from one of those."""
    if len(scores) < 2 or not any(scores.values()):
        return set(), set()
    best = {row for row, score in scores.items() if round(score - max(scores.values()), 12) == 0}
    tested = {arms[row].label: row for row in scores if row in arms}
    with suppress(NothingSharedError):
        if len(tested) > 1:
            places = rank([arms[row] for row in tested.values()]).ranking
            return best, {tested[o] for place in places if tested[place.run] in best for o in place.tied_with} - best
    return best, set()


def _notes(grid: Grid, runs: Sequence[RunFolder], options: MainOptions, names: _Names, with_cost: bool) -> list[str]:
    said = [f"Questions: {'; '.join(_size(grid, label, names) for label in grid.columns)}."]
    if any(len(grid.column(label)) > 1 for label in grid.columns):
        said.append(
            f"Bold is the best of a column. A score with {TIED} cannot be told from it "
            "(paired test at the 5% level, with Holm's correction)."
        )
    if not all(run.has_questions for run in runs):
        said.append(f"Some runs lack their per-question files, so they were not tested and get no {TIED}.")
    if not _complete(runs):
        said.append(f"A score with {INCOMPLETE} is of an incomplete run, and is not ranked.")
    if unstated := [run.label for run in runs if not comparability.by_protocol([run])[0].rankable]:
        said.append(f"Not ranked, for lack of a stated judge or dataset: {', '.join(unstated)}.")
    said += captions.interval_notes(runs)
    if (trials := sorted({len(same) for same in grid.cells.values()})) != [1]:
        least = f"{trials[0]} to " if trials[1:] else ""
        said.append(f"Each score pools {least}{counted(trials[-1], 'trial')}.")
    if with_cost:
        said.append(f"{COST_HEADING} is dollars per 1,000 questions. {costs.AT_LIST_PRICES}")
        said += costs.unseen_notes(runs)
    for label in grid.columns:
        firsts = [trials[0] for trials in grid.column(label).values()]
        shown = {key.partition(".")[0].replace("context", "context limit") for key in (*options.rows, "system")}
        if unlike := [part for part in comparability.planned_differences(firsts) if part not in shown]:
            said.append(f"Under {names.column(label)}, the rows also differ in {' and '.join(unlike)}.")
        if unknown := comparability.unknowns(firsts) if firsts[1:] else {}:
            said.append(f"Under {names.column(label)}, a run does not state its {' or '.join(unknown)}.")
    # One paragraph, since a column of a paper has little room.
    return [" ".join([*said, *captions.whose_notes(runs), *captions.average_notes(runs), *captions.caveats(runs)])]


def _size(grid: Grid, label: Label, names: _Names) -> str:
    """Say how many questions a group of columns has, and whether they are a subset."""
    runs = [run for trials in grid.column(label).values() for run in trials]
    runs = [run for run in runs if not run.metrics.stopped_early] or runs
    sizes = " or ".join(dict.fromkeys(f"{captions.in_score(run)[1]:,}" for run in runs))
    marks = ", ".join(dict.fromkeys(mark for run in runs for mark in captions.marks_of(run) if mark != "incomplete"))
    return f"n = {sizes} for {names.column(label)}" + (f" ({marks})" if marks else "")


def _rankable(trials: Sequence[RunFolder]) -> bool:
    return _complete(trials) and all(group.rankable for group in comparability.by_protocol(trials))


def _complete(runs: Sequence[RunFolder]) -> bool:
    return all(run.metrics.complete for run in runs)


def _percent(share: float | None, decimals: int, marks: str) -> str:
    return MISSING if share is None else percent(share, decimals) + marks


def _dollars(trials: Sequence[RunFolder]) -> str:
    amounts = [amount for run in trials if (amount := dollars_per_thousand(run)) is not None]
    if len(amounts) < len(trials):
        return NOT_MEASURED
    mean = statistics.fmean(amounts)
    return costs.amount(mean, 3 if 0 < mean < 0.1 else 2, any(cost_of(run).at_least for run in trials))
