"""The few figures of a run or a sweep that `dvc metrics` shows."""

from collections.abc import Sequence
from typing import Any

from memtrial.analysis.cost import Spend, cost_of
from memtrial.io.files import sha256_of, sha256_of_text
from memtrial.io.sums import SUMS
from memtrial.results.run_folder import RunFolder

_HASH_DIGITS = 12


def run_headline(run: RunFolder) -> dict[str, Any]:
    """Return a run's score, its categories and its cost. What was not measured is left out."""
    metrics = run.metrics
    headline: dict[str, Any] = {"score": metrics.score, "questions": metrics.questions, "failed": metrics.failed}
    headline["ci95"] = {"low": metrics.ci95.low, "high": metrics.ci95.high}
    headline["category"] = {name: summary.score for name, summary in metrics.by_category.items()}
    if (tokens := metrics.lengths.mean_context_tokens) is not None:
        headline["context_tokens"] = round(tokens)
    if metrics.leaks:
        headline["leaks"] = metrics.leaks.count
    if metrics.leaks and metrics.leaks.retained is not None:
        headline["retained"] = metrics.leaks.retained
    headline |= _cost(cost_of(run))
    return {**headline, "sha256": sha256_of(run.path / SUMS)[:_HASH_DIGITS]}


def sweep_headline(runs: Sequence[RunFolder]) -> dict[str, Any]:
    """Return each job's score, and the totals. One change can move every job, so a job gets one line of a diff."""
    leaks = {run.label: run.metrics.leaks.count for run in runs if run.metrics.leaks}
    races = {run.label: run.metrics.race.decision for run in runs if run.metrics.race}
    return {
        "score": {run.label: None if run.metrics.stopped_early else run.metrics.score for run in runs},
        **({"race": races} if races else {}),
        **({"leaks": leaks} if leaks else {}),
        "failed": sum(run.metrics.failed for run in runs),
        **_cost(sum(map(cost_of, runs), Spend())),
        "sha256": sha256_of_text("".join(sha256_of(run.path / SUMS) for run in runs))[:_HASH_DIGITS],
    }


def _cost(cost: Spend) -> dict[str, Any]:
    amounts = {"tokens": cost.tokens, "dollars": cost.dollars}
    measured = {name: round(amount, 6) for name, amount in amounts.items() if amount is not None}
    return {"cost": measured} if measured else {}
