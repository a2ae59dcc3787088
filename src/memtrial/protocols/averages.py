"""A benchmark's own average over its categories, in place of the plain mean over questions."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from memtrial.errors import UsageError
from memtrial.records import OK
from memtrial.results.config import AverageRecord
from memtrial.results.intervals import mean_with_interval
from memtrial.results.metrics import Bounds, Metrics, Summary

if TYPE_CHECKING:
    import pandas


class Average(AverageRecord):
    """Pools questions by category, averages the categories of each group, and then averages the groups."""

    guards_categories: ClassVar[bool] = False  # whether a check on the score also holds for each category

    def counted(self, categories: Iterable[str]) -> set[str]:
        """Return those of the categories that have a share in the average."""
        return {category for category, share in self.shares(set(categories)).items() if share}

    def check_names(self, categories: set[str]) -> None:
        """Refuse a name in `groups` or `weights` that is none of a dataset's categories, as it may be mistyped."""
        members = [name for names in self.groups.values() for name in names]
        if grouped := [name for name in self.weights if name in members and name not in self.groups]:
            raise UsageError(f"dataset.aggregation: {grouped[0]!r} is in a group, so give the weight to that group.")
        if unknown := [name for name in self._named_categories() if name not in categories]:
            known = ", ".join(sorted(categories))
            raise UsageError(f"dataset.aggregation: there is no category {unknown[0]!r}. Choose from: {known}.")

    def _named_categories(self) -> list[str]:
        members = [name for names in self.groups.values() for name in names]
        return members + [name for name in self.weights if name not in self.groups]

    def shares(self, categories: Iterable[str]) -> dict[str, float]:
        """Return the share of the average that each of these categories has. The shares sum to 1."""
        listed = {category: group for group, members in self.groups.items() for category in members}
        # The flag keeps a category apart from a group of the same name.
        group_of = {category: (listed.get(category, category), category in listed) for category in categories}
        sizes = Counter(group_of.values())
        weights = {group: self.weights.get(group[0], 1) for group in sizes}
        whole = math.fsum(weights.values())
        return {category: weights[group] / whole / sizes[group] for category, group in group_of.items()}

    def question_weights(self, categories: Sequence[str]) -> list[float]:
        """Return what each question weighs in the average, given the category of each."""
        sizes = Counter(categories)
        shares = self.shares(sizes)
        return [shares[category] / sizes[category] for category in categories]

    def bounds(self, by_category: Mapping[str, Summary]) -> Bounds:
        shares = self.shares(by_category).items()
        return Bounds(
            low=math.fsum(share * by_category[name].bounds.low for name, share in shares),
            high=math.fsum(share * by_category[name].bounds.high for name, share in shares),
        )

    def apply(self, metrics: Metrics, frame: "pandas.DataFrame", missing_splits: Sequence[str]) -> Metrics:
        """Return the metrics with this average as the run's score. `frame` has one row per question."""
        rows = frame[frame["status"] == OK]
        weights = self.question_weights(rows["category"].tolist())
        estimate = mean_with_interval(rows["score"].tolist(), rows["cluster"].tolist(), weights)
        own = {"bounds": self.bounds(metrics.by_category), "aggregation": self.name, "question_mean": metrics.score}
        return metrics.model_copy(update=dict(estimate) | own)

    def missing_categories(self, metrics: Metrics) -> list[str]:
        """Return the categories that the average names and the run lacks."""
        return [name for name in self._named_categories() if name not in metrics.by_category]

    def table_note(self, runs: Mapping[str, Metrics]) -> str:
        """Say, under a table, that the scores of these runs are this average. `runs` is by label."""
        return f"The score is the dataset's {self.name} average of its categories: {', '.join(runs)}."

    def figure_note(self) -> str:
        return f"The score is the dataset's {self.name} average of its categories."
