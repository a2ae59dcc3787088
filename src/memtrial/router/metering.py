"""The router that a run starts for itself, to see what an outside system asks of the provider."""

import asyncio
import secrets
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Self

from memtrial.llm.endpoint import CHAT, EMBEDDINGS
from memtrial.llm.money import Allowance, Usage
from memtrial.llm.provider import Provider
from memtrial.llm.relay import Relay
from memtrial.router.server import Exchange, Router


class MeteringRouter:
    """Serves from a thread of its own, and maps no model."""

    def __init__(self, provider: Provider, concurrency: int, allowance: Allowance, *, keep_requests: bool) -> None:
        self._provider, self._concurrency, self._allowance = provider, concurrency, allowance
        self._keep_requests = keep_requests
        self.usage = Usage()
        self._quiet = threading.Condition()
        self._in_flight = 0
        self._ended: list[Exchange] = []

    def __enter__(self) -> Self:
        started: Future[str] = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(started)), daemon=True)
        self._thread.start()
        self.address = started.result()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def collect(self, seconds: float) -> list[Exchange]:
        """The exchanges since the last time, once those that a system left running have ended."""
        with self._quiet:
            self._quiet.wait_for(lambda: not self._in_flight, seconds)
            ended, self._ended = self._ended, []
        return ended

    async def _serve(self, started: Future[str]) -> None:
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        try:
            relay = Relay("provider", self._provider, self._concurrency, self._allowance, self.usage, stops=True)
            # The secret is in the path, so that no other user of the machine can spend, whatever key a system sends.
            router = Router({CHAT: relay, EMBEDDINGS: relay}, prefix=f"/{secrets.token_hex(16)}", watch=self._watch)
            async with router.serving("127.0.0.1", 0) as address:
                started.set_result(address)
                await self._closing.wait()
        except Exception as error:
            started.set_exception(error)

    @contextmanager
    def _watch(self, exchange: Exchange) -> Iterator[None]:
        with self._quiet:
            self._in_flight += 1
        try:
            yield
        finally:
            if not self._keep_requests:
                exchange.request = {}
            with self._quiet:
                self._in_flight -= 1
                self._ended.append(exchange)
                self._quiet.notify_all()
