"""Runs a stage's jobs concurrently, with an engine for their LLM calls."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, closing
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar

from memtrial.config.run import Run
from memtrial.io.secret_options import is_secret, redact, secrets_in
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.engine import Engine
from memtrial.llm.messages import Ask, Outcome, Reader, Request, T
from memtrial.llm.money import Budget
from memtrial.llm.store import ReplyStore
from memtrial.outside.parts import Spent, in_worker
from memtrial.progress import Progress
from memtrial.records import NOT_MEASURED, OK, Answer, Score
from memtrial.results.metrics import RaceResult
from memtrial.results.run_folder import REPLIES, RunFolder
from memtrial.trace import files as trace_files
from memtrial.trace.tracer import Tracer
from memtrial.workers.routed import Routing

Stage = Literal["answer", "judge"]
Result = TypeVar("Result", Answer, Score)
# Enough waiting jobs to warm the next episode's prefix ahead of need, and few enough to keep memory flat.
_JOBS_PER_SLOT = 8
_CHARACTERS_HELD = 16_000_000


@dataclass(frozen=True)
class Job(Generic[Result]):
    work: Coroutine[Any, Any, list[Result]]
    characters: int = 0  # that it keeps in memory until it ends


class ReplyFiles(NamedTuple):
    """Where DVC keeps the replies that each stage of a run used."""

    answer: Path | None = None
    judge: Path | None = None

    @classmethod
    def inside(cls, folder: Path) -> Self:
        return cls(*(folder / name for name in REPLIES))


NO_REPLY_FILES = ReplyFiles()


class Resources:
    """What the stages of one run share: the budget, the stored replies, an engine for each LLM, and workers.

    In `run` and `metrics`, a user's model, judge and metrics are replaced by what runs them in workers.
    """

    def __init__(self, run: Run, budget: Budget, files: ReplyFiles = NO_REPLY_FILES, *, buys: bool = True) -> None:
        self.budget, self.window = budget, _JOBS_PER_SLOT * run.concurrency
        self.answer_store, self.judge_store = map(ReplyStore, files)
        hide = _hiding_secrets(run)
        self.answer_tracer = Tracer(self.answer_store, files.answer, hide)
        self.judge_tracer = Tracer(self.judge_store, files.judge, hide)
        self._files = files

        def engine(endpoint: Endpoint | None, store: ReplyStore, tracer: Tracer) -> Engine | None:
            terms: dict[str, Any] = {"concurrency": run.concurrency, "trial": run.trial, "watch": tracer.note}
            return Engine(endpoint, store, budget, **terms) if endpoint else None

        self.answer_engine = engine(run.answer_endpoint, self.answer_store, self.answer_tracer)
        self.judge_engine = engine(run.judge_endpoint, self.judge_store, self.judge_tracer)
        self.while_waiting: Callable[[], None] | None = None  # run when the first calls are in flight
        self.answer_code, self.judge_code = Spent(), Spent()
        self.raced: tuple[RaceResult, list[Score]] | None = None  # a race judges while it answers
        self._workers = ExitStack()
        terms = run.provider, run.trial, run.concurrency, budget
        answering = Routing(*terms, self.answer_store, buys=buys, tracer=self.answer_tracer)
        model = in_worker(run.model, answering, self.answer_code, self._workers)
        judging = Routing(*terms, self.judge_store, buys=buys, tracer=self.judge_tracer), self.judge_code, self._workers
        self.metrics = [in_worker(metric, *judging) for metric in run.extra_metrics]
        self.run = run.model_copy(update={"model": model, "judge": in_worker(run.judge, *judging)})

    def save(self, stage: Stage, folder: RunFolder) -> None:
        """Write a stage's trace and, under DVC, the replies that it used."""
        store, tracer = (
            (self.answer_store, self.answer_tracer) if stage == "answer" else (self.judge_store, self.judge_tracer)
        )
        if getattr(self._files, stage):
            store.save(trace_files.for_dvc(folder, stage, tracer.rows()))
        else:
            trace_files.append(folder, tracer.rows())

    def close(self) -> None:
        self._workers.close()
        self.answer_store.close()
        self.judge_store.close()


def _hiding_secrets(run: Run) -> Callable[[str], str]:
    """Return what takes out of a text the run's secrets, and the long ones of the environment."""
    providers = [run.provider, *(endpoint.provider for endpoint in run.endpoints)]
    variables = {value for name, value in os.environ.items() if is_secret(name, value) and len(value) >= 16}
    own = [secrets_in(part.recipe[1]) for part in (run.model, run.judge) if part.own_code]
    known = variables.union(run.system.secret_values, *own)

    @lru_cache(32)  # most requests have the same roles and instructions
    def hide(text: str) -> str:
        for provider in providers:
            text = provider.redact(text)
        return redact(text, known)

    return hide


def ask_of(engine: Engine | None) -> Ask:
    return engine.ask if engine else no_llm


def run_jobs(jobs: Iterable[Job[Result]], resources: Resources, progress: Progress) -> list[Result]:
    """Run jobs concurrently, and return their results in order."""

    async def work() -> list[Result]:
        async with AsyncExitStack() as stack:
            for engine in filter(None, (resources.answer_engine, resources.judge_engine)):
                await stack.enter_async_context(engine)
            return await _in_order(jobs, resources.window, progress.advance, resources.while_waiting)

    return run_to_end(work())


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Do as asyncio.run, in a way that also works where a loop is running already, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1) as thread:
            task = loop.create_task(work)
            try:
                return thread.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)  # if the wait was interrupted
    return asyncio.run(work)


async def _in_order(
    jobs: Iterable[Job[Result]], window: int, finished: Callable[[bool], None], while_waiting: Callable[[], None] | None
) -> list[Result]:
    """Run the jobs, of which only so many exist at once, and return the results in their order."""
    results: dict[int, list[Result]] = {}
    one_ended, alive, held = asyncio.Event(), 0, 0

    def collect(index: int, characters: int, task: asyncio.Task[list[Result]]) -> None:
        nonlocal alive, held
        alive, held = alive - 1, held - characters
        one_ended.set()
        if not task.cancelled() and task.exception() is None:
            results[index] = task.result()
            for result in results[index]:
                finished(result.status not in (OK, NOT_MEASURED))

    try:
        async with asyncio.TaskGroup() as group:
            for index, job in enumerate(jobs):
                group.create_task(job.work).add_done_callback(partial(collect, index, job.characters))
                alive, held = alive + 1, held + job.characters
                if index < window:  # lets the first calls leave while later jobs are still being made
                    await asyncio.sleep(0)
                if while_waiting and alive >= window:
                    while_waiting()
                    while_waiting = None
                while alive >= window or held > _CHARACTERS_HELD:
                    one_ended.clear()
                    await one_ended.wait()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [result for index in range(len(results)) for result in results[index]]


async def no_llm(request: Request, read: Reader[T], /) -> Outcome[T]:
    raise TypeError("A model or judge that calls `ask` must name an endpoint.")
