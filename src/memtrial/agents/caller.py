"""Calls the run's model on a system's behalf, so that the calls count as the system's."""

import asyncio
import threading
from collections.abc import Iterable
from typing import Self

from memtrial.agents.background import Background
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.engine import Engine
from memtrial.llm.messages import Reader, Reply, Request
from memtrial.llm.retries import MOST_FAILURES_IN_A_ROW
from memtrial.router.traffic import Exchange
from memtrial.workers.process import WorkerError, wait_for
from memtrial.workers.routed import Site, Step


class Caller:
    """One engine for all the workers of a site. Get it with `site.shared(Caller, endpoint)`."""

    def __init__(self, site: Site, endpoint: Endpoint) -> None:
        to, self._site, self._endpoint = site.routing, site, endpoint
        watch = to.tracer.note if to.tracer and site.store else None
        self._engine = Engine(
            endpoint, site.store, to.budget, concurrency=to.concurrency, trial=to.trial, usage=site.usage, watch=watch
        )
        self._calls_tools = False  # whether any reply has had a tool call
        self._until_then: list[Exchange] = []
        self._failures = 0

    def __enter__(self) -> Self:
        _ = self._site.store and self._site.store.cache  # opened before any thread needs it
        self._background = Background()
        self._background.submit(self._engine.__aenter__()).result()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._background.submit(self._engine.__aexit__(kind and asyncio.CancelledError)).result()
        self._background.close()
        if not self._calls_tools:  # the server may have dropped the tools, so these must not replay once it is mended
            self._site.discard(self._until_then)

    def ask(self, request: Request, read: Reader[Reply], cancelled: threading.Event) -> Step:
        """Return a step whose value is the reply. Raises WorkerError."""
        wait_for(future := self._background.submit(self._engine.ask(request, read)), cancelled)
        outcome, endpoint = future.result(), self._endpoint.of(request)
        key = endpoint.identify(request, self._site.routing.trial).key
        call = Exchange(endpoint.route, {"model": endpoint.model}, key=key, asked=endpoint.name, traced=outcome.traced)
        if not (outcome.value and (reply := outcome.reply)):
            raise WorkerError(outcome.status, f"a call to {endpoint.model} failed, as {outcome.status}", calls=[call])
        call.replayed = not outcome.bought
        call.note(reply)
        self._calls_tools |= bool(reply.tool_calls)
        if request.tools and not self._calls_tools:
            self._until_then.append(call)
        return Step(reply, call.seconds, [call])

    def failure(self, status: str, message: str, replies: Iterable[Exchange]) -> WorkerError:
        """Return the error of a model that did not use its tools. The next command buys these replies again."""
        self._site.discard(list(replies))
        self._failures += 1
        if self._failures >= MOST_FAILURES_IN_A_ROW and not self._calls_tools:
            self._engine.stop(f"{self._endpoint.model} has made no tool call in {self._failures} tries")
        return WorkerError(status, f"{self._endpoint.model} {message}")
