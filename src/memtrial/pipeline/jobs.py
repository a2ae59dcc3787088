"""Runs a stage's jobs concurrently, with an engine for their LLM calls."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar

from memtrial.config.run import Run
from memtrial.llm.engine import Engine
from memtrial.llm.messages import Ask, Outcome, Reader, Request, T
from memtrial.llm.money import Budget
from memtrial.llm.store import ReplyStore
from memtrial.outside.parts import Spent, in_worker
from memtrial.progress import Progress
from memtrial.records import OK, Answer, Score
from memtrial.workers.routed import Routing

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
        return cls(folder / "answer-replies.jsonl", folder / "judge-replies.jsonl")


NO_REPLY_FILES = ReplyFiles()


class Resources:
    """What the stages of one run share: the budget, the stored replies, an engine for each LLM, and workers.

    In `run` and `metrics`, a user's model, judge and metrics are replaced by what runs them in workers.
    """

    def __init__(self, run: Run, budget: Budget, files: ReplyFiles = NO_REPLY_FILES, *, buys: bool = True) -> None:
        self.budget, self.window = budget, _JOBS_PER_SLOT * run.concurrency
        self.answer_store, self.judge_store = map(ReplyStore, files)
        self.answer_engine, self.judge_engine = (
            Engine(endpoint, store, budget, concurrency=run.concurrency, trial=run.trial) if endpoint else None
            for endpoint, store in ((run.answer_endpoint, self.answer_store), (run.judge_endpoint, self.judge_store))
        )
        self.while_waiting: Callable[[], None] | None = None  # run when the first calls are in flight
        self.answer_code, self.judge_code = Spent(), Spent()
        self._workers = ExitStack()
        terms = run.provider, run.trial, run.concurrency, budget
        model = in_worker(run.model, Routing(*terms, self.answer_store, buys=buys), self.answer_code, self._workers)
        judging = Routing(*terms, self.judge_store, buys=buys), self.judge_code, self._workers
        self.metrics = [in_worker(metric, *judging) for metric in run.extra_metrics]
        self.run = run.model_copy(update={"model": model, "judge": in_worker(run.judge, *judging)})

    def close(self) -> None:
        self._workers.close()
        self.answer_store.close()
        self.judge_store.close()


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
                finished(result.status != OK)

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
