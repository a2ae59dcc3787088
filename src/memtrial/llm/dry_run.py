"""Takes the engine's place to count what a run would buy. It calls nothing."""

from dataclasses import dataclass, field, replace

from memtrial.io.text import CHARACTERS_PER_TOKEN
from memtrial.llm.cut_prompts import was_cut
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.messages import Identity, Outcome, Reader, Reply, Request, T
from memtrial.llm.money import dollars
from memtrial.llm.prices import Tokens
from memtrial.llm.provider import Provider
from memtrial.llm.store import ReplyStore
from memtrial.records import OK

_TYPICAL_ANSWER_TOKENS = 16
_LONG_REPLY = 3  # times the typical one


@dataclass
class Estimate:
    """Totals over any number of runs. A request that two of them share counts once."""

    calls: int = 0
    cached_calls: int = 0
    prompt_tokens: int = 0
    low: float = 0.0
    expected: float = 0.0
    high: float = 0.0
    hosted: float = 0.0  # the part of `high` that goes to hosted providers
    dearest: tuple[float, Endpoint] | None = None  # the worst case of any one call, and where that goes
    unpriced: set[str] = field(default_factory=set)
    unpriced_hosted: Endpoint | None = None  # one of those, which is likely to be billed
    keyless: Provider | None = None  # one that would be called, and whose key is not set
    agent_pending: bool = False  # an outside agent has yet to run
    own_code: set[str] = field(default_factory=set)  # the users' other parts, which may call a model by themselves
    seen: set[str] = field(default_factory=set)

    @property
    def span(self) -> str:
        """The dollars, in words."""
        return f"{dollars(self.low)} to {dollars(self.high)}, most likely {dollars(self.expected)}"


class DryRun:
    def __init__(self, endpoint: Endpoint, store: ReplyStore, estimate: Estimate, trial: int) -> None:
        self._endpoint, self._store, self._estimate, self._trial = endpoint, store, estimate, trial

    async def ask(self, request: Request, read: Reader[T], /) -> Outcome[T]:
        endpoint, estimate = self._endpoint, self._estimate
        if request.model not in (None, endpoint.name):
            other = replace(endpoint, name=str(request.model))
            return await DryRun(other, self._store, estimate, self._trial).ask(request, read)
        identity = endpoint.identify(request, self._trial)

        def usable(reply: Reply) -> T | None:
            return None if was_cut(endpoint, request.tokens, reply) else read(reply)

        stored = self._store.find(identity.key, usable, endpoint.loaded_model, endpoint.model)
        if identity.key not in estimate.seen:
            estimate.seen.add(identity.key)
            if stored:
                estimate.cached_calls += 1
            else:
                self._count(request.tokens, identity)
                estimate.seen.add(identity.prefix or "")
        if stored:
            return stored
        # A stand-in that is different for each request, so that the judge's calls can be counted too.
        reply = Reply(identity.key[: _TYPICAL_ANSWER_TOKENS * CHARACTERS_PER_TOKEN])
        return Outcome(OK, value, reply) if (value := read(reply)) else Outcome("not_asked")

    def _count(self, tokens: int, identity: Identity) -> None:
        endpoint, estimate = self._endpoint, self._estimate
        estimate.calls += 1
        estimate.prompt_tokens += tokens
        if not endpoint.provider.usable:
            estimate.keyless = estimate.keyless or endpoint.provider
        if not endpoint.tariff.known:
            estimate.unpriced.add(f"{endpoint.model} at {endpoint.provider.name}")
            estimate.unpriced_hosted = estimate.unpriced_hosted or (endpoint if endpoint.provider.hosted else None)
            return
        long_reply = min(_LONG_REPLY * endpoint.typical_output, endpoint.longest_output or 10**9)
        prefix = identity.prefix_tokens if identity.prefix_tokens >= endpoint.facts.shortest_prefix else 0
        cached = prefix if identity.prefix in estimate.seen else 0
        marked = prefix if endpoint.caching == "breakpoints" else 0
        low, expected, high = (
            endpoint.tariff.cost(counts, endpoint.tier)
            for counts in (
                Tokens(tokens, 1, cached, max(marked - cached, 0)),
                Tokens(tokens, min(endpoint.typical_output, long_reply), cached, max(marked - cached, 0)),
                Tokens(tokens, long_reply, 0, marked),
            )
        )
        estimate.low += low
        estimate.expected += expected
        estimate.high += high
        estimate.hosted += high if endpoint.provider.hosted else 0
        if (worst_case := endpoint.worst_case(identity.size)) > (estimate.dearest or (0,))[0]:
            estimate.dearest = worst_case, endpoint
