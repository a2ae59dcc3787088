"""Takes an outside system through the episodes whose outputs may not be reused, several at once if it can."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from memtrial.errors import IncompleteError, MemtrialError, UsageError
from memtrial.io.console import counted, say, warn
from memtrial.io.paths import calls_forbidden
from memtrial.llm.cache import CLAIM_POLL_SECONDS
from memtrial.llm.money import Usage
from memtrial.outside.contract import Contract
from memtrial.outside.episodes import EpisodeWorker
from memtrial.outside.isolation import keeps_an_old_store, workers_share_a_store
from memtrial.outside.outputs import Outputs
from memtrial.outside.progress import SystemProgress
from memtrial.records import OK, Episode, Question, Recalled
from memtrial.systems.base import RunningSystem, Setup
from memtrial.workers.process import WorkerError
from memtrial.workers.routed import Site

_MOST_WARNINGS = 5
_EPISODES_AHEAD_PER_WORKER = 4  # so that one slow episode does not leave the other workers idle


class RunningOutside(RunningSystem):
    def __init__(self, contract: Contract, setup: Setup) -> None:
        super().__init__()
        self._contract, self._setup, self._outputs = contract, setup, Outputs(contract, setup)
        self._site = Site(contract.name, contract.routing(setup), self.usage, contract.secrets, routed=contract.routed)
        self._lock, self._ending = threading.Lock(), threading.Event()
        self._episode_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._workers: list[EpisodeWorker] = []
        self._idle: list[EpisodeWorker] = []
        self._warned: set[str] = set()
        self._reused = 0
        self._turn: AbstractContextManager[Any] = nullcontext()
        self._refusal: MemtrialError | None = None
        self._status = OK  # or that of every question, if the system failed before the first episode
        self._hints = list(contract.hints)

    @property
    def episodes_at_once(self) -> int:
        # The default number is what fits in memory, with one instance for each worker.
        return self._contract.workers or max(1, self._contract.default_workers // self._setup.dataset.users_at_once)

    def recall(self, episode: Episode) -> Callable[[Question], Recalled]:
        if episode.questions[0].id not in self._outputs.recalled:
            self.has_work(episode)
        return lambda question: self._outputs.recalled[question.id]

    def has_work(self, episode: Episode) -> bool:
        return any([self._outputs.pending(episode, cut) for cut in self._outputs.cuts(episode)])  # noqa: C419

    def prepare(self, episodes: Iterable[Episode]) -> Generator[Episode, None, None]:
        if self.episodes_at_once > 1:
            yield from self._in_parallel(episodes)
        else:  # on this thread, where a program's own agent was made
            yield from map(self._take_through, episodes)

    @contextmanager
    def at_work(self) -> Iterator[None]:
        _ = self._setup.store.cache  # opened before any thread needs it
        with self._progress, self._site:
            try:
                yield
            finally:
                with ThreadPoolExecutor(max(len(self._workers), 1)) as pool:
                    list(pool.map(EpisodeWorker.close, self._workers))
                self._site.failed |= any(each.status != OK for each in self._outputs.recalled.values())
        self._report()

    def ingestion(self, episode: Episode) -> dict[str, Any]:
        return self._outputs.ingestion(episode)

    def costs(self) -> dict[str, Any]:
        return self._outputs.costs.record(self.usage) | {"reused_outputs": self._reused}

    @cached_property
    def _progress(self) -> SystemProgress:
        return SystemProgress(self._setup.questions(), self._setup.dataset.chosen, self.usage)

    def _in_parallel(self, episodes: Iterable[Episode]) -> Iterator[Episode]:
        """Yield the episodes in order. Until the caller has seen one, each worker is given no second."""
        ahead, queue = self.episodes_at_once, deque[Future[Episode]]()
        with ThreadPoolExecutor(self.episodes_at_once) as pool:
            try:
                for episode in episodes:
                    queue.append(pool.submit(self._take_through, episode))
                    if len(queue) >= ahead:
                        yield queue.popleft().result()
                        ahead = self.episodes_at_once * (_EPISODES_AHEAD_PER_WORKER if self.has_run else 1)
                while queue:
                    yield queue.popleft().result()
            except BaseException:
                self._ending.set()
                for worker in self._workers:
                    worker.cancel()
                pool.shutdown(cancel_futures=True)
                raise

    def _take_through(self, episode: Episode) -> Episode:
        cuts, worker = self._outputs.cuts(episode), None
        with self._claimed(cuts[-1].keys[0]):
            work = [(cut, self._outputs.pending(episode, cut)) for cut in cuts]
            left = sum(len(questions) for _, pending in work for questions in pending.values())
            for _ in range(reused := len(episode.questions) - left):
                self._progress.advance(failed=False)
            with self._lock:
                self._reused += reused
            if left and not self._ending.is_set():
                with self._idle_worker() as worker:
                    worker.take_through(episode, work, self._progress.advance, self._status)
        if costs := self._outputs.costs.of_episode(episode.id):
            self._progress.episode_done(*costs)
            if worker:
                hints, self._hints = self._hints, []
                self._progress.suggest(hints, *costs)
        return episode

    @contextmanager
    def _idle_worker(self) -> Iterator[EpisodeWorker]:
        self._contract.require_allowed()
        with self._lock:
            if not self.has_run:
                self.has_run = True
                self._try_a_new_store() if self._contract.never_resets else self._try_side_by_side()
            if self._refusal:
                raise self._refusal
        with self._turn:
            with self._lock:
                worker = self._idle.pop() if self._idle else self._new_worker()
            yield worker
            self._idle.append(worker)

    def _new_worker(self) -> EpisodeWorker:
        self._workers.append(worker := EpisodeWorker(self._contract, self._site, self._outputs, self._warn))
        if self._ending.is_set():
            worker.cancel()
        return worker

    def _start_workers(self, count: int) -> None:
        self._idle += [self._new_worker() for _ in range(count)]
        with ThreadPoolExecutor(count) as threads:
            list(threads.map(EpisodeWorker.start, self._idle))

    def _try_a_new_store(self) -> None:
        """Make sure that each episode will start from nothing. No episode is run unless that could be seen."""
        # Where no call can be bought, as for a reviewer with no key, mixed episodes would fail to replay.
        only_replays = calls_forbidden() or not self._setup.provider.usable
        if not self._contract.may_share_a_store or self.usage.stopped or only_replays:
            return
        spent = Usage()
        try:
            if keeps_an_old_store(self._contract, self._setup, spent):
                self._refusal = UsageError(
                    "On a new store, the system still knew a fact from the last one, so episodes would mix. It does "
                    "not keep its memory in {store}: see where it does, and remove the test's facts about Ada there."
                )
        except WorkerError as error:
            self._status, self.usage.stopped = error.status, spent.stopped
            warn(f"system, while it was tried on two facts: {error}")
        except MemtrialError as error:
            self._refusal = error
        finally:
            vars(self.usage).update(vars(self.usage + replace(spent, stopped=None)))

    def _try_side_by_side(self) -> None:
        """Make sure that workers will not mix the memories of two episodes."""
        other_jobs = self._setup.budget.rate_share < 1
        at_once = min(self.episodes_at_once, self._progress.episodes)
        if not ((other_jobs or at_once > 1) and self._contract.may_share_a_store) or self.usage.stopped:
            return
        fix = "Give each instance a store of its own, or run one at a time: system.workers=1, and no parallel launcher."
        spent = Usage()
        try:
            if workers_share_a_store(self._contract, self._setup, spent, partial(self._start_workers, at_once)):
                self._refusal = UsageError(f"Two instances of the system share one store, so episodes would mix. {fix}")
        except WorkerError as error:
            doubt = f"It could not be tested whether workers keep their memories apart ({error})"
            self._refusal = IncompleteError(f"{doubt}. {fix}") if other_jobs else None
            self._turn = threading.Lock()
            say(f"{doubt}, so they take turns.")
        except MemtrialError as error:
            self._refusal = error
        finally:
            vars(self.usage).update(vars(self.usage + replace(spent, stopped=None)))

    @contextmanager
    def _claimed(self, key: str) -> Iterator[None]:
        """Hold an episode, so that other workers and jobs wait for the one that ingests it, then find its outputs."""
        cache = self._setup.store.cache
        with self._lock:
            among_workers = self._episode_locks[key]
        with among_workers:
            while not cache.claim(key) and not self._ending.is_set():
                time.sleep(CLAIM_POLL_SECONDS)
            try:
                yield
            finally:
                cache.release(key)

    def _warn(self, where: str, message: str) -> None:
        if message not in self._warned and len(self._warned) < _MOST_WARNINGS and not self.usage.stopped:
            self._warned.add(message)
            warn(f"system, at {where}: {message}")

    def _report(self) -> None:
        if self._reused:
            ran = "the system did not run" + (" for those" if self.has_run else "")
            say(f"Reused {counted(self._reused, 'stored output')}: {ran}. {self._setup.reuse.why}")
        unseen = self.has_run and self._contract.routed and not self.usage.calls and not self.usage.cache_hits
        if self.usage.stopped:
            warn(f"Asking the system stopped: {self.usage.stopped}.")
        elif unseen and self._setup.budget.limit is not None:
            warn("no call of the system came through the router, so the budget did not cover what it spends elsewhere.")
