"""Runs a user's judge, metric or model in a worker. memtrial's own copy of it is used only for its settings."""

import asyncio
import math
import pickle
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar, cast

from memtrial.errors import UsageError
from memtrial.io.console import warn
from memtrial.io.secret_options import secrets_in
from memtrial.llm.messages import Ask, Origin, Outcome, Reader, Request, Sharing, T
from memtrial.llm.money import Usage
from memtrial.outside.costs import tokens_by_model
from memtrial.parts import Part
from memtrial.prompts import Prompt
from memtrial.records import OK, Answer
from memtrial.router.traffic import Exchange
from memtrial.workers.channel import Lent
from memtrial.workers.host import load
from memtrial.workers.process import WorkerError
from memtrial.workers.routed import Routing, Site, Step, Worker, own_process

_MOST_STARTS = 3
_BATCH_BYTES = 2**20
AnyPart = TypeVar("AnyPart", bound=Part)


@dataclass
class Spent:
    """What the users' code in one stage has spent by itself."""

    usage: Usage = field(default_factory=Usage)
    unattributed: list[Exchange] = field(default_factory=list)  # a model's calls that are no one question's


class PartInWorker(ExitStack):
    """Stands in for a part. Its worker starts with the first call, and ends with this context."""

    def __init__(self, part: Part, routing: Routing, spent: Spent) -> None:
        super().__init__()
        self._part, self._spent = part, spent
        self._site = self.enter_context(Site(part.name, routing, spent.usage, secrets_in(part.recipe[1])))
        self._at_once = routing.concurrency if part.takes_calls_at_once else 1
        self._threads = self.enter_context(ThreadPoolExecutor(self._at_once))
        self._workers = self.enter_context(ExitStack())
        self.callback(lambda: self._current and self._current[0].cancel())
        self._current: tuple[Worker, int] | None = None
        self._starts, self._lock = 0, threading.Lock()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._part, name)

    async def answer(self, question: str, context: str, prompt: Prompt, ask: Ask) -> Outcome[str]:
        try:
            step = await self._ask(
                "answer", (question, context, prompt), ask, origin=_origin(ask, Origin("answer", question))
            )
        except WorkerError as error:
            return self._failed(error, f"“{question[:40]}”")
        self._spent.unattributed += step.unattributed
        outcome: Outcome[str] = step.value
        return replace(outcome, own_tokens=tokens_by_model(step.calls) or None)

    async def score_batch(self, answers: Sequence[Answer], repeat: int, ask: Ask) -> list[Outcome[float]]:
        if not answers:
            return []
        try:
            where = {"origin": _origin(ask, Origin("judge", answers[0].id)), "repeat": repeat}
            return list((await self._ask("score_batch", (answers, repeat), ask, **where)).value)
        except WorkerError as error:
            return [self._failed(error, answers[0].id)] * len(answers)

    async def _ask(self, method: str, arguments: Sequence[Any], ask: Ask, **where: Any) -> Step:
        loop = asyncio.get_running_loop()

        def lent_ask(request: Request, usable: Callable[..., Future[Any]]) -> Future[Outcome[Any]]:
            return asyncio.run_coroutine_threadsafe(ask(request, lambda reply: usable(reply).result()), loop)

        return await loop.run_in_executor(
            self._threads, partial(self._call, method, arguments, Lent(lent_ask), **where)
        )

    def _call(self, *arguments: Any, **where: Any) -> Step:
        with self._lock:
            if not self._current:
                if (starts := self._starts) == _MOST_STARTS:
                    raise WorkerError("not_asked", f"its process ended {starts} times")
                self._starts += 1
                self._current = start(self._part, self._site, self._workers)
            worker, guest = current = self._current
        try:
            limits: dict[str, Any] = {"seconds": math.inf, "beside_others": self._at_once > 1}
            return worker.call(guest, "run", *arguments, label="it", **limits, **where)
        except WorkerError as error:
            if error.lost and self._current is current:
                self._current = None
            raise

    def _failed(self, error: WorkerError, where: str) -> Outcome[Any]:
        if error.refused:
            raise UsageError(str(error).removeprefix("it raised "))
        if not self._site.failed and self._site.routing.buys:
            warn(f"{self._part.name}, at {where}: {self._spent.usage.stopped or error}")
            self._site.failed = True
        return Outcome(error.status.removeprefix("system_"))


def _origin(ask: Ask, otherwise: Origin) -> Origin:
    """Return what the calls are for that a part makes by itself, and not through `ask`."""
    return (
        ask.origin._replace(question=ask.origin.question or otherwise.question)
        if isinstance(ask, Sharing)
        else otherwise
    )


def in_worker(part: AnyPart, routing: Routing, spent: Spent, stack: ExitStack) -> AnyPart:
    """Return a part as it is or, if it is a user's, what stands in for it until the stack closes."""
    return cast(AnyPart, stack.enter_context(PartInWorker(part, routing, spent))) if part.own_code else part


def start(part: Part, site: Site, stack: ExitStack) -> tuple[Worker, int]:
    """Start a worker that ends with the stack, and make the part in it."""
    assert part.own_code
    part.own_code.require_unedited()
    worker = stack.enter_context(site.worker(own_process))
    target, options = part.recipe
    try:
        return worker, worker.create(_PartGuest, target, pickle.dumps(options)).value
    except WorkerError as error:
        site.failed = True
        raise UsageError(f"Cannot make a {target}: {error}.") from None


class _PartGuest:
    def __init__(self, target: str, options: bytes) -> None:
        self._part = load(target).model_validate(pickle.loads(options))

    def run(self, method: str, arguments: Sequence[Any], lent_ask: Callable[..., Future[Outcome[Any]]]) -> Any:
        async def ask(request: Request, read: Reader[T], /) -> Outcome[T]:
            # The value stays here, since it may be any object.
            outcome = await asyncio.wrap_future(lent_ask(request, Lent(lambda reply: read(reply) is not None or None)))
            return replace(outcome, value=read(outcome.reply)) if outcome.status == OK and outcome.reply else outcome

        return getattr(self._part, method)(*arguments, ask)

    def produce(self, take: Callable[[list[bytes]], Future[None]]) -> None:
        batch, size = [], 0
        for item in self._part.produce():
            batch.append(pickle.dumps(item))
            if (size := size + len(batch[-1])) > _BATCH_BYTES:
                take(batch).result()
                batch, size = [], 0
        take(batch).result()
