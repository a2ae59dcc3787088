"""Runs a stage's jobs concurrently, with an engine for their LLM calls."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from memtrial.config.run import Run
from memtrial.console import warn
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.engine import Engine
from memtrial.llm.messages import Ask, Outcome, Reader, Request, T
from memtrial.llm.money import Allowance, Usage
from memtrial.llm.store import ReplyStore
from memtrial.records import OK, Answer, Score
from memtrial.stages.progress import Progress

Result = TypeVar("Result", Answer, Score)
Jobs = Iterator[Coroutine[Any, Any, Result]]
# Enough waiting jobs to warm the next episode's prefix ahead of need, and few enough to keep memory flat.
_JOBS_A_SLOT = 8


@dataclass(frozen=True)
class Calls:
    """How one stage may call its LLM."""

    allowance: Allowance
    replies_file: Path | None = None


def run_jobs(
    label: str,
    jobs: Callable[[Ask], Jobs[Result]],
    total: int,
    run: Run,
    endpoint: Endpoint | None,
    calls: Calls,
) -> tuple[list[Result], Usage]:
    usage, started = Usage(), time.monotonic()

    async def work(store: ReplyStore, progress: Progress) -> list[Result]:
        async with AsyncExitStack() as stack:
            ask: Ask = no_llm
            if endpoint:
                engine = Engine(endpoint, store, usage, calls.allowance, concurrency=run.concurrency, trial=run.trial)
                ask = (await stack.enter_async_context(engine)).ask
            return await in_order(jobs(ask), _JOBS_A_SLOT * run.concurrency, progress.advance)

    with closing(ReplyStore(calls.replies_file)) as store:
        with Progress(label, total, usage if endpoint else None) as progress:
            results = asyncio.run(work(store, progress))
        store.save()
    usage.seconds = time.monotonic() - started
    if usage.stopped:
        warn(f"{label} stopped: {usage.stopped}.")
    return results, usage


async def in_order(jobs: Jobs[Result], window: int, finished: Callable[[bool], None]) -> list[Result]:
    """Results in the order of the jobs, of which at most `window` exist at once."""
    room, results = asyncio.Semaphore(window), dict[int, Result]()

    def collect(index: int, task: asyncio.Task[Result]) -> None:
        room.release()
        if not task.cancelled() and task.exception() is None:
            results[index] = task.result()
            finished(results[index].status != OK)

    try:
        async with asyncio.TaskGroup() as group:
            await room.acquire()
            for index, job in enumerate(jobs):
                group.create_task(job).add_done_callback(partial(collect, index))
                if index < window:  # lets the first calls leave while later jobs are still being made
                    await asyncio.sleep(0)
                await room.acquire()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [results[index] for index in range(len(results))]


async def no_llm(request: Request, read: Reader[T], /) -> Outcome[T]:
    raise TypeError("A model or judge that calls `ask` must name an endpoint.")
