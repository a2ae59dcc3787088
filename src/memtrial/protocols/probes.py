"""The kinds of probe, and which of them make the score."""

from collections.abc import Iterable, Mapping

from memtrial.protocols.averages import Average
from memtrial.protocols.base import Benchmark
from memtrial.results.metrics import Metrics

REMEMBERING = ("recall", "update", "temporal")
WITHHOLDING = ("abstain", "forget", "isolation")  # a system with no memory passes these
KINDS = (*REMEMBERING, *WITHHOLDING)
LEAK_KINDS = ("forget", "isolation")
DECLINED = "Not mentioned"
HOW_TO_DECLINE = f"\nIf you do not know, reply: {DECLINED}."


class RememberingAverage(Average):
    """The mean of the kinds that take a memory to pass. With the others in it, `none` would score 50."""

    guards_categories = True

    def shares(self, categories: Iterable[str]) -> dict[str, float]:
        present = list(categories)
        counted = [kind for kind in present if kind in REMEMBERING] or present
        return dict.fromkeys(present, 0.0) | super().shares(counted)

    def missing_categories(self, metrics: Metrics) -> list[str]:
        return [kind for kind in REMEMBERING if kind not in metrics.by_category]

    def table_note(self, runs: Mapping[str, Metrics]) -> str:
        return self.figure_note()

    def figure_note(self) -> str:
        return (
            "On probes, the score is the mean of recall, update and temporal. A system with no memory passes the rest."
        )


class ProbeRules(Benchmark):
    name = "probes"
    target = "memtrial.datasets.probes.Probes"
    title = "the probes"
    average = RememberingAverage(name="remembering")
