"""Gets one response out of a provider. This is the only place that retries a failed call."""

import asyncio
import random
import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

from memtrial.errors import UsageError
from memtrial.io.paths import calls_forbidden
from memtrial.llm.call import Call
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.faults import CallError, Remedy
from memtrial.llm.limits import AdaptiveTimeout, ConcurrencyLimit, RateLimiter
from memtrial.llm.messages import T
from memtrial.llm.meter import UsageMeter
from memtrial.llm.money import ASK_FROM_DOLLARS, Budget
from memtrial.llm.provider import Provider

_LONGEST_BACKOFF = 30
_LONGEST_RETRY_AFTER = 600
_MOST_THROTTLES = 100
_ATTEMPTS_AT_A_DEAD_ADDRESS = 4
MOST_FAILURES_IN_A_ROW = 10
# With no budget, a call reserves a reply of this length. A model's whole window would hold up small runs.
_LONG_REPLY_TOKENS = 16_384
Send = Callable[[float], Awaitable[tuple[T, float | None]]]  # given a time limit; the cost comes second


class Retrier:
    """Sends calls within the limits and the budget, and retries those that fail.

    With `stops`, a fault that no later call can escape ends them all. A server has to outlive such faults.
    """

    def __init__(
        self, provider: Provider, concurrency: int, budget: Budget, meter: UsageMeter, *, stops: bool = True
    ) -> None:
        self._provider, self._budget, self._meter, self._usage, self._stops = (
            provider,
            budget,
            meter,
            meter.usage,
            stops,
        )
        self._limited = budget.limit is not None or (provider.hosted and not budget.consented)
        self._concurrency = ConcurrencyLimit(concurrency)
        self._rate = RateLimiter(provider, budget.rate_share)
        self._timeout = AdaptiveTimeout(provider.timeout)
        self._stopped = asyncio.Event()
        self._failing: set[str] = set()
        self._refusals: Counter[str] = Counter()
        self._successes = 0

    async def call(self, call: Call, send: Send[T], urgent: bool = False) -> T:
        """Return a response, or raise the last CallError. The caller stores it before its next `await`."""
        failures = throttles = timeouts = 0
        successes_seen = self._successes
        while True:
            async with self._concurrency.take(urgent):
                await self._pause(self._rate.book(call.tokens + call.endpoint.typical_output))
                sent_at = time.monotonic()
                try:
                    return await self._attempt(call, send, self._timeout.seconds(call.endpoint.least_wait, timeouts))
                except CallError as error:
                    if error.remedy is Remedy.SLOW_DOWN:
                        self._concurrency.slow_down(sent_at)
                    # A 429 while other calls get through is a queue, not a failure.
                    queued = error.remedy is Remedy.SLOW_DOWN and self._successes > successes_seen
                    successes_seen = self._successes
                    throttles += queued
                    failures += not queued
                    timeouts += error.status == "timeout"
                    spent = failures >= self._attempts_for(error) or throttles >= _MOST_THROTTLES
                    self._raise_if_final(error, call, spent)
                    self._usage.retries += 1
                    # The slot stays taken, so that an outage is not met with every waiting request.
                    await self._pause(_backoff(failures, error.wait))
            urgent = True

    def enter_loop(self) -> None:
        """Replace the event, which belongs to an earlier event loop."""
        stopped, self._stopped = self._stopped.is_set(), asyncio.Event()
        if stopped:
            self._stopped.set()

    def stop(self, cause: str) -> None:
        if self._stops and not self._stopped.is_set():
            self._usage.stopped = cause
            self._stopped.set()

    async def _attempt(self, call: Call, send: Send[T], seconds: float) -> T:
        self._raise_if_stopped()
        if calls_forbidden():
            raise self._end("this needs a model call, and MEMTRIAL_NO_CALLS=1 forbids it; use `dvc repro` to spend")
        held = await self._reserve(call) if self._limited else None
        dollars: float | None = None
        try:
            started = time.monotonic()
            response, dollars = await send(seconds)
        except CallError as error:
            dollars = error.dollars
            raise
        finally:
            if dollars is None:
                self._usage.dollars_unconfirmed += call.worst_case()
            if held is not None:
                self._budget.settle(held, held if dollars is None else dollars)
        self._usage.latencies.append(latency := time.monotonic() - started)
        self._timeout.observe(latency)
        self._concurrency.speed_up()
        self._successes += 1
        self._failing.clear()
        self._refusals.clear()
        return response

    async def _reserve(self, call: Call) -> float:
        """Wait until the budget has room for the call's worst case, and return that."""
        endpoint, budget, limit = call.endpoint, self._budget, self._budget.limit
        self._require_price(endpoint)
        worst_case = call.worst_case() if limit is not None else call.worst_case(_LONG_REPLY_TOKENS)
        if limit is not None and worst_case > limit:
            budget.too_small = message = endpoint.unaffordable(limit, worst_case)
            raise self._end(f"o{message[1:-1]}")
        while not budget.reserve(worst_case):
            if not budget.pending:  # calls in flight may yet cost less than their worst case
                used = f"${budget.charged:.4f} is used, and the next call could cost ${worst_case:.4f}"
                raise self._end(
                    f"the budget of ${limit:g} is reached: {used}"
                    if limit is not None
                    else f"with no budget, a command spends at most ${ASK_FROM_DOLLARS}, and {used}. "
                    "Add budget=DOLLARS to go on"
                )
            await budget.next_settlement()
            self._raise_if_stopped()
        return worst_case

    def _require_price(self, endpoint: Endpoint) -> None:
        if self._budget.limit is None and not endpoint.tariff.known:
            raise self._end(f"{endpoint.unknown_price}, so its calls could cost anything. {endpoint.how_to_price}")
        try:
            if self._budget.limit is not None:
                endpoint.require_price()
        except UsageError as error:
            raise self._end(str(error).removesuffix(".")) from None

    def _end(self, cause: str) -> CallError:
        self.stop(cause)
        return CallError(Remedy.SKIP, "not_asked", cause)

    def _attempts_for(self, error: CallError) -> int:
        attempts = self._provider.attempts
        never_reached = error.status == "unreachable" and not self._successes
        return min(attempts, _ATTEMPTS_AT_A_DEAD_ADDRESS) if never_reached else attempts

    def _raise_if_final(self, error: CallError, call: Call, attempts_spent: bool) -> None:
        if error.status == "not_asked":
            raise error
        self._usage.faults[error.status] += 1
        if error.remedy is Remedy.STOP:
            self.stop(str(error))
            raise error
        if error.wait > _LONGEST_RETRY_AFTER:
            self.stop(f"the provider asks for a pause of {error.wait / 60:.0f} minutes ({error})")
            raise error
        if error.status == "rejected":
            # Without the words that hold a digit, as each message may have the id of its request.
            self._refusals[wording := re.sub(r"\S*\d\S*", "", str(error))] += 1
            if self._refusals[wording] >= MOST_FAILURES_IN_A_ROW:
                self.stop(f"the provider refused {MOST_FAILURES_IN_A_ROW} requests in the same words ({error})")
        if error.remedy is not Remedy.SKIP:
            self._failing.add(call.key)
        if error.remedy is Remedy.SKIP or attempts_spent:
            self._meter.warn_once(call.endpoint, error.status, f"a call failed for good, as {error.status}: {error}")
            # One request may be at fault; several, with no success among them, are an outage.
            if attempts_spent and (len(self._failing) > 1 or error.status == "unreachable"):
                cause = "keeps asking to slow down" if error.remedy is Remedy.SLOW_DOWN else "seems to be down"
                self.stop(f"the provider {cause} ({error})")
            raise error

    def _raise_if_stopped(self) -> None:
        if self._stopped.is_set() or (self._stops and self._usage.stopped):  # perhaps by another provider of the run
            raise CallError(Remedy.SKIP, "not_asked", f"the run has stopped: {self._usage.stopped}")

    async def _pause(self, seconds: float) -> None:
        if seconds > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopped.wait(), seconds)


def _backoff(failures: int, asked: float) -> float:
    own = min(0.25 * 2.0 ** min(failures - 1, 10), _LONGEST_BACKOFF) * random.uniform(0.5, 1)
    return max(own, asked * random.uniform(1, 1.2))
