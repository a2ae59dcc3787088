"""The table for choosing a system from runs on probes: the score by kind, leaks, dollars and latency."""

from collections.abc import Sequence

from memtrial.analysis.cost import Spend, answering, ingestion
from memtrial.analysis.doubts import LEAKS
from memtrial.protocols.probes import KINDS, REMEMBERING, WITHHOLDING
from memtrial.results.metrics import Summary
from memtrial.results.run_folder import RunFolder
from memtrial.tables import captions, costs
from memtrial.tables.table import MISSING, NOT_MEASURED, Explanation, Table, span

NAME = "decision"


def decision_tables(runs: Sequence[RunFolder], *, timed: bool) -> list[Table]:
    """Return the table, if any run is on probes. Latency varies, so a table that is hashed is not `timed`."""
    if not (probed := [run for run in runs if run.metrics.leaks]):
        return []
    header = ["Run", *(kind.capitalize() for kind in REMEMBERING), *(f"{kind.capitalize()}*" for kind in WITHHOLDING)]
    header += [LEAKS, "Retained", "$/1k messages", "$/1k questions", *(["p50 ms", "p95 ms"] if timed else [])]
    rows = [
        [
            captions.label_of(run),
            *(_score(run.metrics.by_category.get(kind)) for kind in KINDS),
            leaks_of(run),
            _retained(run),
            _per_thousand(ingestion(run), run.metrics.ingest_messages),
            _per_thousand(answering(run), run.metrics.questions),
            *(costs.latency(run, name) for name in ("p50", "p95") if timed),
        ]
        for run in probed
    ]
    sizes = sorted(
        {summary.scored for run in probed for summary in run.metrics.by_category.values() if not summary.not_measured}
    )
    each = " to ".join(f"{size:,}" for size in dict.fromkeys((*sizes[:1], *sizes[-1:])))
    notes = [
        f"Each kind has n = {each}. * A system with no memory passes these, so read them beside the first three.",
        Explanation("Leaks counts the questions whose context or answer had a forgotten or another user's value."),
        Explanation("Retained counts the forgotten values that the system's memories() still lists."),
        Explanation(costs.AT_LIST_PRICES),
        *costs.unseen_notes(probed),
        *([costs.LATENCY] if timed else []),
        *captions.interval_notes(probed),
        *captions.caveats(probed),
    ]
    return [Table(NAME, captions.caption("Score in percent by kind", probed), header, rows, notes)]


def leaks_of(run: RunFolder) -> str:
    leaks = run.metrics.leaks
    return f"{leaks.count:,} of {leaks.questions:,}" if leaks and leaks.questions else MISSING


def _retained(run: RunFolder) -> str:
    leaks = run.metrics.leaks
    return f"{leaks.retained:,} of {leaks.forgotten:,}" if leaks and leaks.retained is not None else NOT_MEASURED


def _score(summary: Summary | None) -> str:
    if summary is None or summary.score is None:
        return NOT_MEASURED
    return f"{100 * summary.score:.1f}" + (f" ({span(summary.ci95)})" if summary.ci95.ends else "")


def _per_thousand(spend: Spend, count: int | None) -> str:
    dollars = None if spend.dollars is None or (spend.dollars and not count) else 1000 * spend.dollars / (count or 1)
    return costs.amount(dollars, 4, spend.at_least)
