"""The router that a run starts for itself, to see what outside code asks of the provider."""

import asyncio
import secrets
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager
from types import MappingProxyType
from typing import Self

from aiohttp import web

from memtrial.llm.call import Watch
from memtrial.llm.endpoint import ChatOptions
from memtrial.llm.money import Budget, Usage
from memtrial.llm.provider import Provider
from memtrial.llm.store import ReplyStore
from memtrial.router.errors import Refusal
from memtrial.router.relay import Relay
from memtrial.router.server import Router
from memtrial.router.traffic import SCOPE_HEADER, Exchange, Traffic

_WORKER = "{worker}"


class RunRouter:
    """A router that serves from a thread of its own, and maps no model. All workers share its limits.

    What they spend is counted in `usage`. Under MEMTRIAL_NO_CALLS=1, or once `usage.stopped` is set, it only replays:
    any other call fails as `not_asked`. With no `store` it replays nothing. For `chosen` and `effort`, see Relay.
    """

    def __init__(
        self,
        provider: Provider,
        store: ReplyStore | None,
        budget: Budget,
        usage: Usage,
        *,
        concurrency: int,
        trial: int,
        chosen: Mapping[str, ChatOptions] = MappingProxyType({}),
        effort: str | None = None,
        watch: Watch | None = None,
    ) -> None:
        def relay(route: str) -> Relay:
            limits = provider.serving(route), store, budget, usage
            return Relay(
                "provider", *limits, concurrency=concurrency, trial=trial, chosen=chosen, effort=effort, watch=watch
            )

        self._relay = relay
        self._workers: dict[str, Traffic] = {}
        _ = store and store.cache  # opened before any thread needs it

    def __enter__(self) -> Self:
        started: Future[str] = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(started)), daemon=True)
        self._thread.start()
        self._address = started.result()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def add_worker(self, *, keep_requests: bool) -> Traffic:
        name = secrets.token_hex(8)
        self._workers[name] = Traffic(name, self._address.replace(_WORKER, name), keep_requests=keep_requests)
        return self._workers[name]

    async def _serve(self, started: Future[str]) -> None:
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        try:
            # The secret is in the path, so that no other user of the machine can spend, whatever key a system sends.
            router = Router(self._relay, self._watch, prefix=f"/{secrets.token_hex(16)}/{_WORKER}")
            async with router.serving("127.0.0.1", 0) as address:
                started.set_result(address)
                await self._closing.wait()
        except Exception as error:
            started.set_exception(error)

    def _watch(self, request: web.Request, exchange: Exchange) -> AbstractContextManager[None]:
        if not (traffic := self._workers.get(request.match_info["worker"])):
            raise Refusal(404, "unknown_worker", "Use the address in OPENAI_BASE_URL as it is.")
        return traffic.watch(exchange, request.headers.get(SCOPE_HEADER))
