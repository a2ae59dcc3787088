"""An outside system behind the run's router, where what it spends and what fails can be seen."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from memtrial.agents.costs import Cost
from memtrial.errors import IncompleteError
from memtrial.io.paths import calls_forbidden
from memtrial.llm.money import Usage
from memtrial.llm.provider import EMBEDDINGS
from memtrial.records import History, Question
from memtrial.systems.base import Agent, AgentError, RouterLink, Session, Setup

if TYPE_CHECKING:
    from memtrial.router.run_router import RunRouter
    from memtrial.router.traffic import Exchange


@dataclass(frozen=True)
class Step:
    """What a method returned, and the calls to the provider that it made."""

    value: Any
    seconds: float
    calls: list["Exchange"] = field(default_factory=list)

    @property
    def cost(self) -> Cost:
        return Cost.of(self.calls, self.seconds)

    @property
    def chats(self) -> list["Exchange"]:
        return [call for call in self.calls if call.route != EMBEDDINGS]


@contextmanager
def run_router(agent: Agent, setup: Setup, usage: Usage, *, cached: bool) -> Iterator["RunRouter | None"]:
    """Serve the router that an agent's workers call, if it has one. What they spend is counted in `usage`."""
    if calls_forbidden():  # a system may spend by itself
        raise IncompleteError("The system has to run, and MEMTRIAL_NO_CALLS=1 forbids it. Use `dvc repro`.")
    if not agent.routed:
        yield None
        return
    # Imported here, since a run of a built-in system needs no server.
    from memtrial.router.run_router import RunRouter

    limits = setup.provider, setup.store if cached else None, setup.budget, usage
    with RunRouter(*limits, concurrency=setup.concurrency, trial=setup.trial, chosen=setup.chosen) as router:
        yield router


class RoutedAgent:
    """Calls the methods of an agent, one at a time, and finds what each asked of the provider."""

    def __init__(
        self, agent: Agent, setup: Setup, usage: Usage, router: "RunRouter | None", *, keep_requests: bool = False
    ) -> None:
        self._agent, self._provider, self.usage = agent, setup.provider, usage
        self._traffic = router.add_worker(keep_requests=keep_requests) if router else None
        self._router = router
        self.opening_calls: list[Exchange] = []  # of its constructor, which belong to no episode

    def open(self, beside: Session | None = None) -> Session:
        link = RouterLink(self._traffic.address, self._traffic.held_up) if self._traffic else None
        self._start_episode()
        if code := self._agent.own_code:
            code.require_unedited()
        session = self._agent.open_another(beside, link) if beside else self._agent.open(link)
        self.opening_calls = (self.opening_calls if beside else []) + self._collect(self._agent.ingest_timeout)
        return session

    def reset(self, session: Session) -> Step:
        self._raise_if_any_failed("constructor", self.opening_calls, lost=True)
        self._start_episode()
        return self._step(session, "reset", self._agent.ingest_timeout)

    def ingest(self, session: Session, history: History) -> Step:
        return self._step(session, "ingest", self._agent.ingest_timeout, *self._agent.ingest_arguments(history))

    def memories(self, session: Session) -> Step:
        return self._step(session, "memories", self._agent.ingest_timeout)

    def ask(self, session: Session, question: Question) -> Step:
        method = "query" if self._agent.answers_itself else "retrieve"
        return self._step(
            session, method, self._agent.query_timeout, *self._agent.question_arguments(question), of=question.id
        )

    def discard_last_reply(self, step: Step) -> None:
        """Have the next command buy again the reply that gave no answer."""
        if self._router and step.chats and (key := step.chats[-1].key):
            self._router.discard(key)

    def _start_episode(self) -> None:
        if self._traffic:
            self._traffic.start_episode()

    def _collect(self, seconds: float, scope: int | None = None) -> list["Exchange"]:
        """Return the calls since the last time, less those that failed and then succeeded on the system's retry."""
        calls = self._traffic.collect(seconds, scope) if self._traffic else []
        succeeded = {call.key for call in calls if call.key and not call.error}
        return [call for call in calls if not (call.error and call.key in succeeded)]

    def _step(self, session: Session, method: str, seconds: float, *arguments: str, of: str | None = None) -> Step:
        """Call a method. Raises AgentError, also for a failed call to the provider that the system kept quiet about."""
        started = time.monotonic()
        value = failure = None
        if self._traffic:
            self._traffic.open(0, "query" if of else "ingest", of)
        try:
            value = session.call(method, seconds, *arguments)
        except AgentError as error:
            failure = error
        if failure and failure.status == "not_asked":  # cancelled
            raise failure
        elapsed, lost = time.monotonic() - started, bool(failure and failure.lost)
        self._raise_if_any_failed(method, calls := self._collect(seconds, 0), lost=lost)
        if failure:
            raise AgentError(failure.status, self._agent.redact(self._provider.redact(str(failure))), lost=lost)
        return Step(value, elapsed, calls)

    def _raise_if_any_failed(self, method: str, calls: list["Exchange"], *, lost: bool) -> None:
        if fault := next((call.error for call in calls if call.error), None):
            raise AgentError(fault.status, f"a call of its {method} failed: {fault}", lost=lost)
