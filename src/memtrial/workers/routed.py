"""Workers behind the run's router, where what they spend and what fails can be seen."""

import itertools
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from memtrial.io.console import say
from memtrial.io.paths import calls_forbidden
from memtrial.io.secret_options import redact
from memtrial.llm.endpoint import ChatOptions
from memtrial.llm.messages import Origin
from memtrial.llm.money import Budget, Usage
from memtrial.llm.provider import EMBEDDINGS, Provider
from memtrial.llm.store import ReplyStore
from memtrial.records import ToolUse
from memtrial.router.traffic import Exchange, Traffic
from memtrial.trace.tracer import Tracer
from memtrial.workers.host import HOST, Invocation
from memtrial.workers.log import Log
from memtrial.workers.process import START_SECONDS, Link, Process, Program, Transport, WorkerError

if TYPE_CHECKING:
    from memtrial.router.run_router import RunRouter

Start = Callable[[Log, Link | None], AbstractContextManager[Transport]]
Shared = TypeVar("Shared")
INGESTION = Origin("ingest")
_SETTLING_SECONDS = 0.05  # in which the router notes a call whose client has just read the last of it


def own_process(log: Log, link: Link | None, python: Path = Path(sys.executable)) -> AbstractContextManager[Transport]:
    """Start a worker as a script of the user's would run: in the working folder, with their variables."""
    return closing(Process(Program(python), log, link))


@dataclass(frozen=True)
class Routing:
    """Where a run sends the calls of outside code, and on what terms."""

    provider: Provider
    trial: int
    concurrency: int
    budget: Budget
    store: ReplyStore
    chosen: Mapping[str, ChatOptions] = field(default_factory=dict)  # the run's model, if the system answers with it
    effort: str | None = None  # at which every model reasons, whatever a request says
    buys: bool = True  # False lets calls replay, and no more
    tracer: Tracer | None = None


@dataclass(frozen=True)
class Step:
    """What a method returned, and the calls to the provider that it made."""

    value: Any
    seconds: float = 0.0
    calls: list[Exchange] = field(default_factory=list)
    unattributed: list[Exchange] = field(default_factory=list)  # that ended in its time, beside other methods
    tool_uses: Sequence[ToolUse] = ()  # by which the run's model found the value

    @property
    def chats(self) -> list[Exchange]:
        return chats_among(self.calls)


def together(value: Any, steps: Sequence[Step], tool_uses: Sequence[ToolUse] = ()) -> Step:
    """Return one step for several that were taken in turn."""
    calls = [call for step in steps for call in step.calls]
    unattributed = [call for step in steps for call in step.unattributed]
    return Step(value, sum(step.seconds for step in steps), calls, unattributed, tool_uses)


@contextmanager
def in_turn() -> Iterator[list[Step]]:
    """Give a list for steps. If one fails, its error also gets the calls of those before it."""
    steps: list[Step] = []
    try:
        yield steps
    except WorkerError as error:
        error.calls = [*together(None, steps).calls, *error.calls]
        raise


def chats_among(calls: Sequence[Exchange]) -> list[Exchange]:
    return [call for call in calls if call.route != EMBEDDINGS]


class Site(ExitStack):
    """What the workers of one part share: a router, which starts with the first of them, and a log.

    While only `trying` a system, no call is stored or replayed, and the requests are kept.
    """

    def __init__(
        self, name: str, routing: Routing, usage: Usage, secrets: set[str], *, routed: bool = True, trying: bool = False
    ) -> None:
        super().__init__()
        self.routing, self.usage = routing, usage
        self.failed = False  # whether to show the end of the log
        self.log = Log(name, lambda text: redact(routing.provider.redact(text), secrets))
        self._routed, self._trying = routed, trying
        self.store = None if trying else routing.store
        self._router: RunRouter | None = None
        self._shared: dict[object, Any] = {}
        self._lock = threading.Lock()
        if not routing.buys:
            usage.stopped = "this command buys no reply"
        self.callback(self._name_log)

    @contextmanager
    def worker(self, start: Start) -> Iterator["Worker"]:
        traffic = self.traffic() if self._routed else None
        replays_only = calls_forbidden() or not self.routing.buys
        with start(self.log, Link(traffic.address, traffic.held_up, replays_only) if traffic else None) as transport:
            yield Worker(transport, traffic, self)

    def traffic(self) -> Traffic:
        """Return a new address of the router, with the means to watch it."""
        from memtrial.router.run_router import RunRouter  # a run of built-in parts needs no server

        with self._lock:
            if not self._router:
                to = self.routing
                terms: dict[str, Any] = {"concurrency": to.concurrency, "trial": to.trial, "chosen": to.chosen}
                terms["watch"] = to.tracer.note if to.tracer and not self._trying else None
                terms["effort"] = to.effort
                router = RunRouter(to.provider, self.store, to.budget, self.usage, **terms)
                self._router = self.enter_context(router)
        return self._router.add_worker(keep_requests=self._trying)

    def shared(self, kind: Callable[..., AbstractContextManager[Shared]], *arguments: Any) -> Shared:
        """Return the site's one object of a kind. It is made from the site and the arguments, and ends with it."""
        with self._lock:
            if kind not in self._shared:
                self._shared[kind] = self.enter_context(kind(self, *arguments))
        found: Shared = self._shared[kind]
        return found

    def discard(self, calls: Sequence[Exchange]) -> None:
        """Have the next command buy these replies again, since nothing could be made of them."""
        for call in calls:
            if self.store and call.key:
                self.store.discard(call.key)

    def _name_log(self) -> None:
        if summary := self.log.summary(failed=self.failed):
            say(summary)


class Worker:
    """Calls the methods of its guests, and finds what each asked of the provider."""

    def __init__(self, transport: Transport, traffic: Traffic | None, site: Site) -> None:
        self._transport, self._traffic, self._site = transport, traffic, site
        self.cancel, self.interrupt = transport.cancel, transport.interrupt
        self._scopes = itertools.count(1)
        self._stray_faults: list[Exchange] = []

    def start_episode(self) -> None:
        """Count the repeats of a request from the start again."""
        if self._traffic:
            self._traffic.start_episode()

    def create(self, *guest: Any) -> Step:
        """Make a guest, from a function and its arguments. The step's value is its number."""
        self.start_episode()
        return self.call(HOST, "create", *guest, label="its constructor", seconds=START_SECONDS)

    def call(
        self,
        guest: int,
        method: str,
        *arguments: Any,
        seconds: float,
        label: str | None = None,
        origin: Origin = INGESTION,
        repeat: int = 0,
        beside_others: bool = False,
    ) -> Step:
        """Raises WorkerError, also for a failed call to the provider that the guest kept quiet about.

        `beside_others` lets other threads call at the same time. A plain method then runs off the main thread.
        """
        scope, label, faults_before = next(self._scopes), label or method, len(self._stray_faults)
        if self._traffic:
            self._traffic.open(scope, origin, repeat=repeat, alone=not beside_others)
        started, value, failure = time.monotonic(), None, None
        try:
            value = self._transport.call(Invocation(guest, method, arguments, scope, beside_others), seconds)
        except WorkerError as error:
            failure = error
        elapsed = time.monotonic() - started
        cancelled = failure and failure.status == "not_asked"
        calls = self._collect(0 if cancelled else min(seconds, threading.TIMEOUT_MAX), scope)
        strays = self._collect(_SETTLING_SECONDS if beside_others else 0, None)
        # Nothing tells whose a stray call was, so its failure is that of all who were waiting.
        self._stray_faults += [call for call in strays if call.error]
        faults = (call.error for call in (*calls, *self._stray_faults[faults_before:]) if call.error)
        if not cancelled and (fault := next(faults, None)):
            lost = bool(failure and failure.lost)
            raise WorkerError(fault.status, f"a call of {label} failed: {fault}", lost=lost, calls=calls)
        if failure:
            failure.calls = calls
            if failure.status == "system_error" and not failure.lost and not failure.refused:
                self._site.discard(chats_among(calls)[-1:])  # it may be a reply that it cannot parse
            failure.args = (self._site.log.redact(f"{label} {failure}")[:700],)
            raise failure
        return Step(value, elapsed, calls, strays) if beside_others else Step(value, elapsed, [*strays, *calls])

    def _collect(self, seconds: float, scope: int | None) -> list[Exchange]:
        """Return a scope's calls, less those that failed and then succeeded on the guest's own retry."""
        calls = self._traffic.collect(seconds, scope) if self._traffic else []
        succeeded = {call.key for call in calls if call.key and not call.error}
        return [call for call in calls if not (call.error and call.key in succeeded)]
