"""The calls of one worker, by the method call that made them."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from memtrial.llm.faults import CallError
from memtrial.llm.messages import Body, Origin, Reply
from memtrial.trace.tracer import Traced

SCOPE_HEADER = "x-memtrial-call"


@dataclass
class Exchange:
    """One request and its fate, for whoever watches the router."""

    route: str
    request: Body = field(default_factory=dict)
    size: int = 0  # of the request, in bytes
    headers: dict[str, str] = field(default_factory=dict)  # those that are passed on
    error: CallError | None = None
    # These are known in a run only.
    scope: "Scope | None" = None
    key: str | None = None  # in the reply cache
    asked: str = ""  # the model
    replayed: bool = False
    traced: Traced | None = None
    # These are of its reply.
    model: str | None = None  # that answered
    backend: str | None = None
    sent: Body | None = None  # the fields that did not apply as asked
    cut_off: bool = False
    prompt_tokens: int = 0
    completion_tokens: int = 0
    dollars: float | None = None  # that it first cost
    seconds: float = 0.0  # that the provider took over it just now

    def note(self, reply: Reply) -> None:
        self.model, self.backend, self.sent = reply.model or self.request["model"], reply.backend, reply.sent
        self.cut_off, self.dollars = reply.finish_reason == "length", reply.dollars
        self.prompt_tokens, self.completion_tokens = reply.prompt_tokens or 0, reply.completion_tokens or 0
        self.seconds = 0 if self.replayed else reply.seconds or 0


@dataclass
class Repeats:
    """The times that one request was sent in a scope."""

    counted: list[Callable[[], bool]] = field(
        default_factory=list
    )  # whether its reply reached the client, or still may
    in_flight: int = 0
    at_once: bool = False  # whether two were ever in flight together when they were bought
    replies: list[int] = field(default_factory=list)  # their hashes
    reported: int = 0


@dataclass
class Scope:
    """One method call of a worker. Repeats of a request are counted within it, so no key depends on another's calls."""

    origin: Origin
    repeat: int = 0  # of a judge's verdict, which makes its requests different ones
    alone: bool = True  # whether no other method runs in its time
    repeats: dict[str, Repeats] = field(default_factory=lambda: defaultdict(Repeats))  # by the request's hash
    ended: list[Exchange] = field(default_factory=list)
    in_flight: int = 0


class Traffic:
    """A worker has an address of its own. Open a scope around each of its method calls, and collect it afterwards.

    A call names its scope in a header. One that does not belongs to the scope that runs alone, or else to the episode.
    """

    def __init__(self, name: str, address: str, *, keep_requests: bool) -> None:
        self.name, self.address, self._keep_requests = name, address, keep_requests
        self._waited = self._busy_since = 0.0
        self._quiet = threading.Condition()
        self._in_flight = 0
        self._episode = Scope(Origin("ingest"))
        self._open: dict[str, Scope] = {}

    def start_episode(self) -> None:
        """Count repeats from the start again."""
        with self._quiet:
            self._episode.origin = Origin("ingest")
            self._episode.repeats.clear()

    def open(self, number: int, origin: Origin, *, repeat: int = 0, alone: bool = True) -> None:
        """Open a scope. Those of an episode that have no question, such as reset and ingest, count repeats as one."""
        with self._quiet:
            self._episode.origin = Origin(origin.phase)
            scope = self._open[str(number)] = Scope(origin, repeat, alone)
            if origin.question is None:
                scope.repeats = self._episode.repeats

    def collect(self, seconds: float, number: int | None = None) -> list[Exchange]:
        """Close a scope and return its exchanges, once those that a system left running have ended.

        With no number, return those of the episode since the last time.
        """
        with self._quiet:
            scope = self._episode if number is None else self._open[str(number)]
            self._quiet.wait_for(lambda: not scope.in_flight, seconds)
            self._open.pop(str(number), None)
            ended, scope.ended = scope.ended, []
        return ended

    def held_up(self) -> float:
        """Return the seconds in which calls waited and were not being answered: queues, retries and silence."""
        with self._quiet:
            return self._waited + (time.monotonic() - self._busy_since if self._in_flight else 0)

    @contextmanager
    def watch(self, exchange: Exchange, number: str | None) -> Iterator[None]:
        with self._quiet:
            only = next((scope for scope in self._open.values() if scope.alone), self._episode)
            scope = exchange.scope = self._open.get(number or "", only)
            self._busy_since = self._busy_since if self._in_flight else time.monotonic()
            self._in_flight += 1
            scope.in_flight += 1
        try:
            yield
        finally:
            if not self._keep_requests:
                exchange.request = {}
            with self._quiet:
                self._in_flight -= 1
                scope.in_flight -= 1
                self._waited += (0 if self._in_flight else time.monotonic() - self._busy_since) - exchange.seconds
                scope.ended.append(exchange)
                self._quiet.notify_all()
