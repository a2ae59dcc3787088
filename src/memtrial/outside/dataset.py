"""Runs a user's dataset in a worker, once for a command, and keeps what it yields."""

import math
import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import IO, Any

from memtrial.datasets.base import Dataset
from memtrial.errors import IncompleteError, UsageError
from memtrial.io.secret_options import secrets_in
from memtrial.llm.money import Budget, Usage
from memtrial.llm.provider import Provider
from memtrial.llm.store import ReplyStore
from memtrial.outside.parts import start
from memtrial.workers.channel import Lent
from memtrial.workers.process import WorkerError
from memtrial.workers.routed import Routing, Site

_CONCURRENCY = 16


@dataclass
class DatasetInWorker:
    """Its model calls are those of trial 0, so that all trials have the same questions."""

    dataset: Dataset = field(repr=False, compare=False)
    provider: Provider
    _kept: "_Spool | None" = field(default=None, compare=False)

    def __call__(self) -> Iterator[Any]:
        """Yield its episodes or rows. Unless `run` came first, its model calls can only replay."""
        if not self._kept:
            self.run(None)
        assert self._kept
        return self._kept.items()

    def run(self, budget: Budget | None) -> Usage:
        """Run its code, and return what that spent. With no budget it buys nothing."""
        dataset, usage, spool = self.dataset, Usage(), _Spool()
        with ExitStack() as stack:
            store = stack.enter_context(closing(ReplyStore()))
            routing = Routing(self.provider, 0, _CONCURRENCY, budget or Budget(), store, buys=budget is not None)
            site = stack.enter_context(Site(dataset.name, routing, usage, secrets_in(dataset.recipe[1])))
            worker, guest = start(dataset, site, stack)
            try:
                worker.call(guest, "produce", Lent(spool.add), label="it", seconds=math.inf)
            except WorkerError as error:
                site.failed = True
                if error.status.startswith("system_"):
                    said = str(error).removeprefix("it raised ")
                    raise UsageError(said if error.refused else f"dataset={dataset.name}: {error}.") from None
                if budget is None:
                    raise UsageError(
                        f"dataset={dataset.name} calls a model, and this command buys no reply. Run it first."
                    ) from None
                raise IncompleteError(f"dataset={dataset.name}: {usage.stopped or error}.") from None
        self._kept = spool
        return usage

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": None}  # a launcher's job runs the code again, on the same replies


class _Spool:
    """Items in a file with no name, so that only one is in memory at a time."""

    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        self._sizes: list[int] = []
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def add(self, batch: list[bytes]) -> None:
        self._sizes += map(self._file.write, batch)

    def items(self) -> Iterator[Any]:
        at = 0
        for size in self._sizes:
            with self._lock:
                self._file.seek(at)
                packed = self._file.read(size)
            at += size
            yield pickle.loads(packed)
