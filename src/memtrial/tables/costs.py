"""The columns of what a run cost, from its hashed token counts, and of its latency, from usage.json."""

from collections.abc import Callable, Sequence

from memtrial.analysis.cost import Spend, answering, cost_of, ingestion
from memtrial.llm.prices import PRICE_DATE
from memtrial.results.run_folder import RunFolder
from memtrial.tables.table import AT_LEAST, NO_CALLS_SEEN, NOT_MEASURED, UNMETERED, Explanation, number

AT_LIST_PRICES = (
    f"Cost is ingestion plus answering, without the judge, at the list prices of {PRICE_DATE:%Y-%m-%d} "
    "and with no discount for caching."
)


LATENCY = Explanation("p50 and p95 are the time from question to answer, as first measured on this machine.")
UNSEEN = (
    f"{AT_LEAST} marks a lower bound: in ingestion or in queries, no call of the system came through the run's router."
)


def amount(value: float | None, decimals: int, at_least: bool) -> str:
    """Write calls, tokens or dollars. A zero that was not measured is never a figure."""
    if value is None:
        return NOT_MEASURED
    if not at_least:
        return number(value, decimals)
    return f"{AT_LEAST} {number(value, decimals)}" if value else NO_CALLS_SEEN


def latency(run: RunFolder, percentile: str) -> str:
    seconds = run.usage.get("latency", {}).get(percentile)
    return NOT_MEASURED if seconds is None else number(1000 * seconds, 1)


def _spent(part: Callable[[RunFolder], Spend], unit: str, decimals: int = 0) -> Callable[[RunFolder], str]:
    def cell(run: RunFolder) -> str:
        value = getattr(spend := part(run), unit)
        unmetered = value is None and run.usage.get("system", {}).get("metered") is False
        return UNMETERED if unmetered else amount(value, decimals, spend.at_least)

    return cell


COLUMNS: dict[str, tuple[str, Callable[[RunFolder], str]]] = {
    "ingest_calls": ("Ingest calls", _spent(ingestion, "calls")),
    "ingest_tokens": ("Ingest tokens", _spent(ingestion, "tokens")),
    "ingest_dollars": ("Ingest $", _spent(ingestion, "dollars", 4)),
    "query_tokens": ("Query tokens", _spent(answering, "tokens")),
    "query_dollars": ("Query $", _spent(answering, "dollars", 4)),
    "dollars": ("Total $", _spent(cost_of, "dollars", 4)),
    "latency_p50": ("p50 ms", lambda run: latency(run, "p50")),
    "latency_p95": ("p95 ms", lambda run: latency(run, "p95")),
}


def unseen_notes(runs: Sequence[RunFolder]) -> list[str]:
    return [UNSEEN] if any(cost_of(run).at_least for run in runs) else []


def notes(columns: Sequence[str], runs: Sequence[RunFolder]) -> list[str]:
    said = []
    if any(column in COLUMNS and not column.startswith("latency_") for column in columns):
        said.append(
            f"{AT_LIST_PRICES} Query is the system's own calls for the questions, and the answering model's. "
            "Unmetered means that no call came through the run's router, and not that it was free."
        )
        said += unseen_notes(runs)
    if any(column.startswith("latency_") for column in columns):
        said.append(LATENCY)
    return said
