"""MemoryAgentBench's rules: its four splits and ten subtasks, its two averages, and MovieRec's titles."""

import json
import re
import statistics
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memtrial.pins import Pin
from memtrial.protocols.averages import Average
from memtrial.protocols.base import Benchmark, Scope
from memtrial.records import OK
from memtrial.results.intervals import mean_of_means, mean_with_interval
from memtrial.results.metrics import Bounds, CountedMeasure, GroupMean, Metrics, Summary

if TYPE_CHECKING:
    import pandas

# Each split tests one competency.
SPLITS = {
    "Accurate_Retrieval": "AR",
    "Test_Time_Learning": "TTL",
    "Long_Range_Understanding": "LRU",
    "Conflict_Resolution": "SF",
}


class Subtask(NamedTuple):
    split: str
    id_parts: tuple[str, ...]  # one of which is in the id of its first question

    @property
    def competency(self) -> str:
        return SPLITS[self.split]


SUBTASKS = {
    "SH-QA": Subtask("Accurate_Retrieval", ("ruler_qa1",)),
    "MH-QA": Subtask("Accurate_Retrieval", ("ruler_qa2",)),
    "LME(S*)": Subtask("Accurate_Retrieval", ("longmemeval",)),
    "EventQA": Subtask("Accurate_Retrieval", ("eventqa",)),
    "MCC": Subtask("Test_Time_Learning", ("icl_", "trec")),
    "MovieRec": Subtask("Test_Time_Learning", ("recsys_redial",)),
    "Summ.": Subtask("Long_Range_Understanding", ("infbench_sum",)),
    "DetQA": Subtask("Long_Range_Understanding", ("detective_qa",)),
    "FC-SH": Subtask("Conflict_Resolution", ("factconsolidation_sh",)),
    "FC-MH": Subtask("Conflict_Resolution", ("factconsolidation_mh",)),
}
_TITLES = {
    "AR": "Accurate retrieval",
    "SH-QA": "Single-hop QA",
    "MH-QA": "Multi-hop QA",
    "LME(S*)": "LongMemEval",
    "EventQA": "Events in novels",
    "TTL": "Test-time learning",
    "MCC": "Multi-class classification",
    "MovieRec": "Movie recommendation",
    "LRU": "Long-range understanding",
    "Summ.": "Novel summaries",
    "DetQA": "Detective QA",
    "SF": "Selective forgetting",
    "FC-SH": "Updated facts, single-hop",
    "FC-MH": "Updated facts, multi-hop",
}
CATEGORY_CENTRIC = "category-centric"


class SubtaskSummary(Summary):
    # How often each score occurs in each cluster. With it, separate runs are joined without their per-question files.
    tallies: dict[str, dict[str, int]]


class SubtaskAverage(CountedMeasure):
    bounds: Bounds


class CentricMetrics(Metrics):
    """The metrics.json of a run of MemoryAgentBench."""

    by_category: dict[str, SubtaskSummary]  # type: ignore[assignment]
    by_competency: dict[str, SubtaskAverage]
    missing_subtasks: list[str]
    aggregation: str
    split_local: float | None
    split_local_by_split: dict[str, GroupMean]


def centric_metrics(metrics: Metrics) -> CentricMetrics | None:
    """Return a run's metrics with MemoryAgentBench's fields, or None for a run of something else."""
    written = metrics.as_written()
    return CentricMetrics.model_validate(written) if written.get("aggregation") and "split_local" in written else None


class CategoryCentric(Average):
    """Averages subtasks into competencies, and those into one score. It also records the split-local average."""

    def of_subtasks(self, subtasks: Mapping[str, SubtaskSummary]) -> SubtaskAverage:
        """Return the average from the subtasks' own metrics, which may be of several runs."""
        values, clusters, weights = [], [], []
        for name, share in self.shares(name for name, subtask in subtasks.items() if subtask.scored).items():
            for cluster, tally in subtasks[name].tallies.items():
                for score, count in tally.items():
                    values += [float(score)] * count
                    clusters += [cluster] * count
                    weights += [share / subtasks[name].scored] * count
        return SubtaskAverage(
            **dict(mean_with_interval(values, clusters, weights)),
            questions=sum(subtask.questions for subtask in subtasks.values()),
            scored=sum(subtask.scored for subtask in subtasks.values()),
            failed=sum(subtask.failed for subtask in subtasks.values()),
            bounds=self.bounds(subtasks),
        )

    def by_competency(self, subtasks: Mapping[str, SubtaskSummary]) -> dict[str, SubtaskAverage]:
        return {
            competency: self.of_subtasks(present)
            for competency, members in self.groups.items()
            if (present := {name: subtasks[name] for name in members if name in subtasks})
        }

    def apply(self, metrics: Metrics, frame: "pandas.DataFrame", missing_splits: Sequence[str]) -> Metrics:
        scored = frame[frame["status"] == OK]
        subtasks = {
            name: SubtaskSummary(**dict(summary), tallies=_tallies(scored[scored["category"] == name]))
            for name, summary in metrics.by_category.items()
        }
        splits = frame["category"].map(lambda name: SUBTASKS[name].split)
        local = {str(split): mean_of_means(rows, "episode") for split, rows in frame.groupby(splits, sort=False)}
        known = [mean.score for mean in local.values() if mean.score is not None]
        overall, lost = self.of_subtasks(subtasks), len(missing_splits) / len(SPLITS)
        own = {
            "complete": metrics.complete and not missing_splits,
            "bounds": Bounds(low=(1 - lost) * overall.bounds.low, high=(1 - lost) * overall.bounds.high + lost),
            "by_category": subtasks,
            "by_competency": self.by_competency(subtasks),
            "missing_subtasks": self.missing_categories(metrics),
            "aggregation": self.name,
            "split_local": statistics.mean(known) if known else None,
            "split_local_by_split": local,
        }
        return CentricMetrics.model_validate(metrics.as_written() | overall.as_written() | own)

    def table_note(self, runs: Mapping[str, Metrics]) -> str:
        local = {label: found.split_local for label, metrics in runs.items() if (found := centric_metrics(metrics))}
        cells = {label: "\N{EN DASH}" if score is None else f"{100 * score:.2f}" for label, score in local.items()}
        return f"The score is category-centric. Split-local: {'; '.join(map(' '.join, cells.items()))}."

    def figure_note(self) -> str:
        return "MemoryAgentBench's score is category-centric."


AVERAGE = CategoryCentric(
    name=CATEGORY_CENTRIC,
    groups={group: [name for name, s in SUBTASKS.items() if s.competency == group] for group in SPLITS.values()},
)


def _tallies(rows: "pandas.DataFrame") -> dict[str, dict[str, int]]:
    return {
        str(cluster): {repr(score): count for score, count in sorted(Counter(same["score"].tolist()).items())}
        for cluster, same in rows.groupby("cluster", sort=False)
    }


class MemoryAgentBenchRules(Benchmark):
    name, title, target = "memoryagentbench", "MemoryAgentBench", "memtrial.datasets.memoryagentbench.MemoryAgentBench"
    average, titles = AVERAGE, _TITLES

    def variant_of(self, dataset: Mapping[str, Any]) -> str | None:
        return None if dataset.get("split") == "all" else dataset.get("split")

    def split_of(self, category: str) -> str | None:
        return SUBTASKS[category].split if category in SUBTASKS else None

    def scope(self, shown: Mapping[str, Any], categories: Collection[str], has_path: bool) -> Scope:
        splits = [split for split in SPLITS if split in map(self.split_of, categories)]
        options = {"split": splits[0]} if len(splits) == 1 else {}
        if shown.get("episodes_per_subtask"):
            options["episodes_per_subtask"] = shown["episodes_per_subtask"]
        return Scope(
            options,
            categories=[name for name, subtask in SUBTASKS.items() if subtask.split in splits] or None,
            missing_splits=[split for split in SPLITS if split not in splits] if len(splits) > 1 else None,
            aggregation=CATEGORY_CENTRIC if set(categories) <= set(SUBTASKS) else None,
        )


def movie_titles(pin: Pin) -> dict[str, str]:
    """Return the titles by id, spelled as the benchmark's scorer spells them. MovieRec's golds are these ids."""
    return _read_titles(pin.locate())


@cache
def _read_titles(path: Path) -> dict[str, str]:
    names = {str(id): address.rpartition("/")[2] for address, id in json.loads(path.read_bytes()).items()}
    return {id: without_asides(re.sub("[_>-]", " ", name)) for id, name in names.items()}


def without_asides(title: str) -> str:
    return " ".join(re.sub(r"\([^()]*\)", "", title).split())
