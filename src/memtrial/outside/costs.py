"""What an outside system's work cost, by phase, whether it was paid for now or on an earlier day."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memtrial.io.text import estimate_tokens
from memtrial.llm.money import Usage, percentiles
from memtrial.router.traffic import Exchange

_COUNTS = ("calls", "prompt_tokens", "completion_tokens")


class Cost(NamedTuple):
    seconds: float = 0.0
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    dollars: float | None = 0.0  # None where a price is not known
    replayed: bool = False  # whether any call came from the cache, so that `seconds` is not what the work takes

    @classmethod
    def of(cls, calls: Sequence[Exchange], seconds: float) -> "Cost":
        each = (Cost(0.0, 1, c.prompt_tokens, c.completion_tokens, c.dollars, c.replayed) for c in calls)
        return total([Cost(seconds), *each])

    @property
    def measured_seconds(self) -> float | None:
        return None if self.replayed else self.seconds


def total(costs: Iterable[Cost]) -> Cost:
    seconds, calls, prompt, completion, dollars, replayed = zip(Cost(), *costs, strict=True)
    spent = None if None in dollars else round(sum(dollars), 10)
    return Cost(round(sum(seconds), 4), sum(calls), sum(prompt), sum(completion), spent, any(replayed))


def tokens_by_model(calls: Sequence[Exchange]) -> dict[str, dict[str, int]]:
    """Count calls and tokens by the model that was asked for. The same replies give the same counts."""
    models = sorted({call.asked for call in calls})
    costs = {model: Cost.of([call for call in calls if call.asked == model], 0) for model in models}
    return {model: {name: getattr(cost, name) for name in _COUNTS} for model, cost in costs.items()}


@dataclass
class Costs:
    """The `system` section of usage.json."""

    ingests: dict[str, dict[str, Cost]] = field(default_factory=lambda: defaultdict(dict))  # by episode and cut
    queries: dict[str, list[Cost]] = field(default_factory=lambda: defaultdict(list))
    returned: list[tuple[int, int]] = field(default_factory=list)  # memories and tokens, before any limit

    def note(self, episode: str, cut: str, ingest: Cost, query: Cost) -> None:
        self.ingests[episode][cut] = ingest
        self.queries[episode].append(query)

    def of_episode(self, episode: str) -> tuple[Cost, list[Cost]] | None:
        """Return what an episode's ingestion cost, and each of its questions, if that is known."""
        return (total(self.ingests[episode].values()), self.queries[episode]) if episode in self.ingests else None

    def note_returned(self, texts: list[str]) -> None:
        self.returned.append((len(texts), estimate_tokens(sum(map(len, texts)))))

    def record(self, spent: Usage) -> dict[str, Any]:
        """The phases count the work that gave an output; `spent` is all that this command paid."""
        queries = [cost for episode in self.queries.values() for cost in episode]
        ingests = {episode: total(cuts.values()) for episode, cuts in self.ingests.items()}
        phases = {"ingest": total(ingests.values()), "query": total(queries)}
        # With no call in sight, a system may well be spending elsewhere. That is not a cost of zero.
        record: dict[str, Any] = {"metered": spent.calls > 0 or any(cost.calls for cost in phases.values())}
        for phase, cost in phases.items():
            record[phase] = {name: getattr(cost, name) if cost.calls else None for name in (*_COUNTS, "dollars")}
            record[f"{phase}_seconds"] = cost.measured_seconds if queries else None
        timed = [cost.seconds for cost in queries if not cost.replayed]
        record |= {f"query_seconds_{name}": cut for name, cut in percentiles(timed).items()}
        if self.returned:
            memories, tokens = map(statistics.mean, zip(*self.returned, strict=True))
            record["returned"] = {"mean_memories": round(memories, 2), "mean_tokens": round(tokens, 2)}
        record["episodes"] = {
            id: {"ingest_seconds": cost.measured_seconds, "query_seconds": total(self.queries[id]).measured_seconds}
            for id, cost in ingests.items()
        }
        return record | {"spent": spent.record()}
