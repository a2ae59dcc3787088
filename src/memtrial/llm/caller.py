"""Gets one response out of a provider: the only place that retries, waits or decides to stop."""

import asyncio
import random
import time
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from memtrial.llm.endpoint import Endpoint
from memtrial.llm.faults import CallError, Remedy
from memtrial.llm.limits import Pace, Patience, Slots
from memtrial.llm.messages import Identity, Reply, Request
from memtrial.llm.meter import Meter
from memtrial.llm.money import Allowance
from memtrial.places import calls_forbidden

if TYPE_CHECKING:
    from memtrial.llm.client import Client

_LONGEST_BACKOFF = 30
_LONGEST_RETRY_AFTER = 600
_MOST_THROTTLES = 100
_ATTEMPTS_AT_A_DEAD_ADDRESS = 4


class Caller:
    def __init__(self, endpoint: Endpoint, concurrency: int, allowance: Allowance, meter: Meter) -> None:
        self._endpoint, self._concurrency = endpoint, concurrency
        self._allowance, self._meter = allowance, meter
        self._slots = Slots(concurrency)
        self._pace = Pace(endpoint.provider, allowance.rate_share)
        self._patience = Patience(endpoint.provider.timeout)
        self._stopped = asyncio.Event()
        self._settled = asyncio.Event()
        self._failing: set[str] = set()
        self._successes = 0

    @cached_property
    def _client(self) -> "Client":
        from memtrial.llm.client import Client  # the SDK takes a second, which a cached run can skip

        return Client(self._endpoint, self._concurrency)

    async def call(self, request: Request, identity: Identity, urgent: bool) -> Reply:
        """A reply, or the last CallError. The caller stores the reply before its next `await`."""
        failures = throttles = timeouts = 0
        successes_seen = self._successes
        while True:
            async with self._slots.take(urgent):
                await self._pause(self._pace.book(request.tokens + self._endpoint.typical_reply_tokens))
                sent_at = time.monotonic()
                try:
                    return await self._attempt(request, identity, self._patience.seconds(timeouts))
                except CallError as error:
                    if error.remedy is Remedy.SLOW_DOWN:
                        self._slots.slow_down(sent_at)
                    # A 429 while other calls get through is a queue, not a failure.
                    queued = error.remedy is Remedy.SLOW_DOWN and self._successes > successes_seen
                    successes_seen = self._successes
                    throttles += queued
                    failures += not queued
                    timeouts += error.status == "timeout"
                    spent = failures >= self._attempts_for(error) or throttles >= _MOST_THROTTLES
                    self._raise_if_final(error, identity.key, spent)
                    self._meter.usage.retries += 1
                    # The slot stays taken, so that an outage is not met with every waiting request.
                    await self._pause(_backoff(failures, error.wait))
            urgent = True

    def stop(self, cause: str) -> None:
        if not self._stopped.is_set():
            self._meter.usage.stopped = cause
            self._stopped.set()

    async def close(self) -> None:
        if "_client" in self.__dict__:
            await self._client.close()

    async def _attempt(self, request: Request, identity: Identity, seconds: float) -> Reply:
        if calls_forbidden():
            self.stop("this needs a model call, and MEMTRIAL_NO_CALLS=1 forbids it; use `dvc repro` to spend")
        self._raise_if_stopped()
        client = self._client
        worst_case = self._endpoint.worst_case(identity.size)
        await self._reserve(worst_case)
        dollars: float | None = None
        try:
            started = time.monotonic()
            response = await client.send(request, identity.prefix, seconds)
            dollars = self._meter.bought(response.reply, response.cached_tokens, response.dollars)
        except CallError as error:
            dollars = None if error.maybe_billed else 0
            raise
        finally:
            if dollars is None:
                self._meter.usage.dollars_unconfirmed += worst_case
            self._allowance.settle(worst_case, worst_case if dollars is None else dollars)
            self._settled.set()
        if response.null_content and response.reply.finish_reason not in ("length", "content_filter"):
            raise CallError(Remedy.RETRY, "empty", "the reply has no content")
        self._meter.usage.latencies.append(latency := time.monotonic() - started)
        self._patience.observe(latency)
        self._slots.speed_up()
        self._successes += 1
        self._failing.clear()
        return response.reply

    async def _reserve(self, worst_case: float) -> None:
        while not self._allowance.reserve(worst_case):
            if self._allowance.pending:  # calls in flight may yet cost less than their worst case
                self._settled.clear()
                await self._settled.wait()
            else:
                self.stop(
                    f"the budget of ${self._allowance.budget:g} is reached: ${self._allowance.charged:.4f} is "
                    f"used, and the next call could cost ${worst_case:.4f}"
                )
            self._raise_if_stopped()

    def _attempts_for(self, error: CallError) -> int:
        attempts = self._endpoint.provider.attempts
        never_reached = error.status == "unreachable" and not self._successes
        return min(attempts, _ATTEMPTS_AT_A_DEAD_ADDRESS) if never_reached else attempts

    def _raise_if_final(self, error: CallError, key: str, attempts_spent: bool) -> None:
        if error.status == "not_asked":
            raise error
        self._meter.usage.faults[error.status] += 1
        if error.remedy is Remedy.STOP:
            self.stop(str(error))
            raise error
        if error.wait > _LONGEST_RETRY_AFTER:
            self.stop(f"the provider asks for a pause of {error.wait / 60:.0f} minutes ({error})")
            raise error
        if error.remedy is not Remedy.SKIP:
            self._failing.add(key)
        if error.remedy is Remedy.SKIP or attempts_spent:
            self._meter.warn_once(error.status, f"a call failed for good, as {error.status}: {error}")
            # One request may be at fault; several, with no success among them, are an outage.
            if attempts_spent and (len(self._failing) > 1 or error.status == "unreachable"):
                self.stop(f"the provider seems to be down ({error})")
            raise error

    def _raise_if_stopped(self) -> None:
        if self._stopped.is_set():
            raise CallError(Remedy.SKIP, "not_asked", "the run has stopped")

    async def _pause(self, seconds: float) -> None:
        if seconds > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopped.wait(), seconds)


def _backoff(failures: int, asked: float) -> float:
    own = min(0.25 * 2.0 ** min(failures - 1, 10), _LONGEST_BACKOFF) * random.uniform(0.5, 1)
    return max(own, asked * random.uniform(1, 1.2))
