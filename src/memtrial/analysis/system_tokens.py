"""Totals the tokens of an outside system's own calls, so that metrics.json alone gives a run's cost."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from memtrial.records import OK
from memtrial.results.metrics import ModelTokens
from memtrial.results.run_folder import CONTEXTS, RunFolder


def system_tokens(run: RunFolder) -> dict[str, dict[str, ModelTokens]] | None:
    """Return the totals by phase and model, or None unless calls were counted in every episode that was answered.

    An episode lacks counts if its calls bypassed the router, or if its outputs were cached before counts were kept.
    """
    if not run.config.answering.system.method:  # a built-in system calls nothing, but a user's model may
        made = [answer.query_tokens for answer in run.answers if answer.query_tokens]
        return {"ingest": {}, "query": _total(made)} if made else None
    if not (run.path / CONTEXTS).is_file():
        return None
    ingests: dict[str, Any] = {}  # by episode
    shared: dict[str, Any] = {}  # of calls for its questions that are no one question's
    for line in run.context_lines():
        for found, name in ((ingests, "ingest_tokens"), (shared, "query_tokens")):
            found.update({line["episode"]: line[name]} if name in line else {})
    counted = {*ingests, *shared, *(answer.episode for answer in run.answers if answer.query_tokens)}
    if not counted or any(answer.status == OK and answer.episode not in counted for answer in run.answers):
        return None
    queries = [*shared.values(), *(answer.query_tokens or {} for answer in run.answers)]
    return {"ingest": _total(ingests.values()), "query": _total(queries)}


def ingest_messages(run: RunFolder) -> int:
    """Return how many messages the system was given, in the episodes whose ingestion made a call."""
    return sum(line.get("ingest_messages", 0) for line in run.context_lines())


def sum_tokens(parts: Iterable[Mapping[str, Mapping[str, int]]]) -> dict[str, dict[str, int]]:
    """Add up counts by model."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for by_model in parts:
        for model, counts in by_model.items():
            totals[model].update(counts)
    return {model: dict(totals[model]) for model in sorted(totals)}


def _total(parts: Iterable[Mapping[str, Mapping[str, int]]]) -> dict[str, ModelTokens]:
    return {model: ModelTokens.model_validate(counts) for model, counts in sum_tokens(parts).items()}
