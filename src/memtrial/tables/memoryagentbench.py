"""The tables of MemoryAgentBench, in which a system's separate runs of the splits make one row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

from memtrial.protocols.memoryagentbench import (
    AVERAGE,
    SPLITS,
    SUBTASKS,
    CentricMetrics,
    SubtaskAverage,
    SubtaskSummary,
    centric_metrics,
)
from memtrial.results.metrics import CountedMeasure, Estimate, GroupMean
from memtrial.results.run_folder import RunFolder
from memtrial.tables import captions
from memtrial.tables.scores import with_interval
from memtrial.tables.table import MISSING, NOT_RUN, PARTIAL, Explanation, Table, span

_HEADINGS = {"MovieRec": "Recom."}
# What may differ between the runs of one system's splits.
_OF_ONE_SPLIT = ("split", "sha256", "limit", "sample", "sample_seed", "ids")
_MEANS = Explanation(
    "Category-centric: questions are pooled by subtask, subtasks averaged by competency, and those into Overall."
)


@dataclass
class SystemRow:
    """The runs of one system, each of other splits."""

    runs: list[RunFolder]

    @cached_property
    def parts(self) -> list[CentricMetrics]:
        return [metrics for run in self.runs if (metrics := centric_metrics(run.metrics))]

    @cached_property
    def subtasks(self) -> dict[str, SubtaskSummary]:
        return {name: found for part in self.parts for name, found in part.by_category.items()}

    @cached_property
    def metrics(self) -> SubtaskAverage:
        return AVERAGE.of_subtasks(self.subtasks)

    @cached_property
    def by_competency(self) -> dict[str, SubtaskAverage]:
        return AVERAGE.by_competency(self.subtasks)

    @property
    def missing_subtasks(self) -> list[str]:
        return [name for name in SUBTASKS if name not in self.subtasks]

    @property
    def label(self) -> str:
        labels = {run.label for run in self.runs}
        name = labels.pop() if len(labels) == 1 else _shared_name(sorted(labels)) or self.runs[0].config.system.name
        marks = dict.fromkeys(mark for run in self.runs for mark in captions.marks_of(run))
        return f"{name} ({'; '.join(marks)})" if marks else name

    def takes(self, run: RunFolder) -> bool:
        return _protocol(run) == _protocol(self.runs[0]) and not any(
            other.metrics.by_category.keys() & run.metrics.by_category.keys() for other in self.runs
        )

    def competency(self, name: str) -> str:
        found = self.by_competency.get(name)
        return _score(found) + (" (partial)" if found and self.lacks_part_of(name) else "")

    def lacks_part_of(self, competency: str) -> bool:
        return any(SUBTASKS[name].competency == competency for name in self.missing_subtasks)


def _shared_name(labels: list[str]) -> str:
    """Return what the labels say besides the split: `mine_AR` and `mine_TTL` give `mine`."""
    settings = [{part for part in label.split(",") if "=" in part} for label in labels]
    if all(settings):  # the folders of a sweep
        return ",".join(sorted(set.intersection(*settings)))
    words = zip(*(re.findall(r"[\W_]*[^\W_]+", label) for label in labels), strict=False)
    return "".join(same[0] for same in takewhile(lambda word: len(set(word)) == 1, words))


def _protocol(run: RunFolder) -> dict[str, Any]:
    return run.config.settings | {
        "dataset": {k: v for k, v in run.config.dataset.settings.items() if k not in _OF_ONE_SPLIT}
    }


def join_splits(runs: Sequence[RunFolder]) -> list[SystemRow]:
    """Group runs into rows: runs of other splits under the same settings share one."""
    rows: list[SystemRow] = []
    for run in runs:
        if row := next((row for row in rows if row.takes(run)), None):
            row.runs.append(run)
        else:
            rows.append(SystemRow([run]))
    return rows


def own_tables(runs: Sequence[RunFolder], *, keep_general: bool) -> list[Table]:
    """Return the tables of those runs that are of MemoryAgentBench.

    They take the names of the general tables, and so replace them, unless those are needed too.
    """
    if not (own := [run for run in runs if centric_metrics(run.metrics)]):
        return []
    prefix = "memoryagentbench-" if keep_general or len(own) < len(runs) else ""
    return [replace(table, name=prefix + table.name) for table in competency_tables(own)]


def competency_tables(runs: Sequence[RunFolder]) -> list[Table]:
    rows = join_splits(runs)
    notes = [*captions.interval_notes(runs), *captions.caveats(runs)]
    for row in rows:
        if missing := row.missing_subtasks:
            notes.append(f"{row.label} lacks {', '.join(missing)}, so it has no Overall that compares with others.")

    def table(name: str, subject: str, header: list[str], cells: list[list[str]], *own_notes: str) -> Table:
        caption = captions.caption(subject, runs, [row.metrics.questions for row in rows])
        body = [[row.label, *own] for row, own in zip(rows, cells, strict=True)]
        return Table(name, caption, ["System", *header], body, [*own_notes, *notes])

    splits = [{k: v for part in row.parts for k, v in part.split_local_by_split.items()} for row in rows]
    return [
        table(
            "overall",
            "Category-centric score in percent",
            _overall_header(),
            list(map(_overall, rows)),
            _MEANS,
            *captions.kind_notes(runs),
        ),
        table(
            "competencies",
            "Category-centric score in percent by competency",
            list(SPLITS.values()),
            [[_detailed(row.by_competency.get(name)) for name in SPLITS.values()] for row in rows],
        ),
        table(
            "split-local",
            "Split-local score in percent",
            [split.replace("_", " ") for split in SPLITS],
            [[_detailed(found.get(split)) for split in SPLITS] for found in splits],
            "Split-local: the mean of a split's episode means, as MASBench's files store it.",
        ),
        table(
            "categories",
            "Score in percent by subtask",
            [_HEADINGS.get(name, name) for name in SUBTASKS],
            [[_detailed(row.subtasks.get(name)) for name in SUBTASKS] for row in rows],
            "Where a subtask has one document, as SH-QA does, the interval holds for that document only.",
        ),
    ]


def columns() -> list[str]:
    """Return the columns of MASBench's table: each competency after its subtasks."""
    return [n for c in SPLITS.values() for n in (*(name for name, s in SUBTASKS.items() if s.competency == c), c)]


def _overall_header() -> list[str]:
    return ["Kind", *(_HEADINGS.get(name, name) for name in columns()), "Overall", "95% interval", "n"]


def _overall(row: SystemRow) -> list[str]:
    metrics = row.metrics
    cells = [_score(row.subtasks.get(name)) if name in SUBTASKS else row.competency(name) for name in columns()]
    whole = not row.missing_subtasks and all(found.scored for found in row.subtasks.values())
    overall = [_score(metrics), span(metrics.ci95)] if whole else [PARTIAL, MISSING]
    return [captions.kind_of(row.runs[0]), *cells, *overall, captions.size_of(metrics)]


def _score(found: Estimate | None) -> str:
    if found is None:
        return NOT_RUN
    return MISSING if found.score is None else f"{100 * found.score:.1f}"


def _detailed(found: CountedMeasure | GroupMean | None) -> str:
    return NOT_RUN if found is None else f"{with_interval(found)}, n = {found.scored:,}"
