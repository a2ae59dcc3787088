"""When a call may go out: free slots, warm prefixes, rate caps and how long to wait for it."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from memtrial.llm.provider import Provider

CONNECT_SECONDS = 20


class Slots:
    """A concurrency limit that falls when the provider says 429, and climbs back with each success."""

    def __init__(self, most: int) -> None:
        self._most = most
        self.limit = float(most)
        self._taken = 0
        self._last_cut = 0.0
        self._urgent: deque[asyncio.Future[None]] = deque()
        self._ordinary: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def take(self, urgent: bool) -> AsyncIterator[None]:
        if self._taken < int(self.limit):
            self._taken += 1
        else:
            turn = asyncio.get_running_loop().create_future()
            (self._urgent if urgent else self._ordinary).append(turn)
            await turn
        try:
            yield
        finally:
            self._taken -= 1
            self._admit()

    def slow_down(self, sent_at: float) -> None:
        # Calls that left before the last cut say nothing about the new limit.
        if sent_at > self._last_cut:
            self.limit = max(1.0, self.limit * 0.7)
            self._last_cut = time.monotonic()

    def speed_up(self) -> None:
        self.limit = min(self._most, self.limit + 0.2)
        self._admit()

    def _admit(self) -> None:
        while self._taken < int(self.limit) and (queue := self._urgent or self._ordinary):
            if not (turn := queue.popleft()).done():
                self._taken += 1
                turn.set_result(None)


class Prefixes:
    """Holds back the requests that share a long prefix until one of them has put it in the provider's cache."""

    def __init__(self) -> None:
        self._warm: set[str] = set()
        self._warming: dict[str, asyncio.Event] = {}

    @asynccontextmanager
    async def turn(self, prefix: str | None) -> AsyncIterator[bool]:
        """Wait as needed; yields whether others now wait for this request."""
        while prefix in self._warming:
            await self._warming[prefix].wait()
        if prefix is None or prefix in self._warm:
            yield False
            return
        self._warming[prefix] = asyncio.Event()
        try:
            yield True
        finally:
            self._warming.pop(prefix).set()

    def mark_warm(self, prefix: str | None) -> None:
        if prefix:
            self._warm.add(prefix)


class Pace:
    """Spreads calls evenly, so that they stay under the user's caps a minute."""

    def __init__(self, provider: Provider, share: float) -> None:
        self._per_request = 60 / (provider.requests_per_minute * share) if provider.requests_per_minute else 0
        self._per_token = 60 / (provider.tokens_per_minute * share) if provider.tokens_per_minute else 0
        self._free_at = 0.0

    def book(self, tokens: int) -> float:
        """Seconds to wait before sending this many tokens."""
        now = time.monotonic()
        start = max(now, self._free_at)
        self._free_at = start + max(self._per_request, tokens * self._per_token)
        return start - now


class Patience:
    """How long to wait for a reply. Giving up on a slow one may mean paying for it twice."""

    def __init__(self, fixed: float | None) -> None:
        self._fixed = fixed
        self._replies = 0
        self._slowest = 0.0

    def observe(self, seconds: float) -> None:
        self._replies += 1
        self._slowest = max(self._slowest, seconds)

    def seconds(self, earlier_timeouts: int) -> float:
        if self._fixed:
            return self._fixed
        floor = 30 if self._replies >= 20 else 120
        return max(floor, 5 * self._slowest) * 2.0 ** min(earlier_timeouts, 3)
