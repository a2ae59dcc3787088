"""One instance of an outside system, which is usually a guest in a worker."""

from abc import ABC, abstractmethod
from contextlib import ExitStack
from functools import partial

from memtrial.errors import UsageError
from memtrial.io.console import warn
from memtrial.llm.messages import Origin
from memtrial.outside.contract import Contract
from memtrial.records import History, Question
from memtrial.workers.process import WorkerError
from memtrial.workers.routed import Site, Step, Worker

_CLOSE_SECONDS = 60


class Instance(ABC):
    """Each method raises WorkerError, also for a failed call to the provider that the system kept quiet about."""

    opening = Step(None)  # its calls belong to no episode

    @abstractmethod
    def reset(self) -> Step: ...

    @abstractmethod
    def ingest(self, history: History) -> Step: ...

    @abstractmethod
    def append(self, history: History) -> Step: ...

    def ingest_neighbour(self, history: History) -> Step:
        raise NotImplementedError("its contract does not have the feature `users`")

    def stored(self) -> int | None:
        """Return how many memories it holds, if it can tell."""
        return None

    @abstractmethod
    def memories(self) -> Step: ...

    @abstractmethod
    def ask(self, question: Question, *, beside_others: bool = False) -> Step: ...

    @abstractmethod
    def cancel(self) -> None:
        """From another thread, make the calls that are under way raise."""

    def close(self) -> None: ...  # noqa: B027


def instance_of(contract: Contract, site: Site, beside: Instance | None = None) -> Instance:
    """`beside` is another instance, to which the new one is as near as two could ever be."""
    return contract.instance(site, beside) if contract.instance else _InWorker(contract, site, beside)


def ingest_status(error: WorkerError) -> str:
    """Return the status of the questions whose ingestion failed."""
    status = error.status
    return status if status in ("empty_store", "not_asked") else f"ingest_{status.removeprefix('system_')}"


class _InWorker(Instance):
    def __init__(self, contract: Contract, site: Site, beside: Instance | None) -> None:
        self._contract, self._cleanup = contract, ExitStack()
        if contract.code:
            contract.code.require_unedited()
        near = beside if contract.one_worker_holds_two and isinstance(beside, _InWorker) else None
        self.worker: Worker = near.worker if near else self._cleanup.enter_context(site.worker(contract.start))
        try:
            self.opening = self.worker.create(*contract.guest)
        except BaseException as error:
            self._cleanup.close()
            if isinstance(error, WorkerError) and error.status.startswith("system_"):
                site.failed = True
                advice = (
                    " Give arguments in its config, or as +system.NAME=VALUE."
                    if contract.code and not error.refused
                    else ""
                )
                name = contract.guest[1] if contract.code else contract.name
                raise UsageError(f"Cannot make a {name}: {error}.{advice}") from None
            raise
        self._ingesting = partial(self.worker.call, self.opening.value, seconds=contract.ingest_timeout)

    def reset(self) -> Step:
        self.worker.start_episode()
        return self._ingesting("reset")

    def ingest(self, history: History) -> Step:
        return self._ingesting("ingest", history)

    def append(self, history: History) -> Step:
        return self._ingesting("append", history)

    def ingest_neighbour(self, history: History) -> Step:
        return self._ingesting("ingest_neighbour", history)

    def stored(self) -> int | None:
        count: int | None = self._ingesting("stored").value
        return count

    def memories(self) -> Step:
        return self._ingesting("memories") if "memories" in self._contract.features else Step(None)

    def ask(self, question: Question, *, beside_others: bool = False) -> Step:
        return self.worker.call(
            self.opening.value,
            "ask",
            *self._contract.question(question),
            label="query" if self._contract.answers_itself else "retrieve",
            origin=Origin("query", question.id),
            seconds=self._contract.query_timeout,
            beside_others=beside_others,
        )

    def cancel(self) -> None:
        self.worker.cancel()

    def close(self) -> None:
        """Have it delete what it made, and end its worker."""
        with self._cleanup:
            try:
                if self.worker.interrupt():
                    self._ingesting("close", seconds=_CLOSE_SECONDS)
            except WorkerError as error:
                warn(f"{self._contract.name} may have left something behind: {error}")
