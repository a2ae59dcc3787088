"""What a memory system is to memtrial.

The pipeline knows two types only: `System`, which is configuration, and the `RunningSystem` that it starts.
A built-in system is a `Memory`. All other code is an `Outside` system, of the package outside/.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, ClassVar, Self

from memtrial.adapters import turns
from memtrial.datasets.base import Dataset, Entry
from memtrial.errors import UsageError
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.money import Usage
from memtrial.llm.provider import Provider
from memtrial.models.base import Model
from memtrial.parts import Part
from memtrial.records import Episode, History, Passage, Question, Recalled, Turn
from memtrial.systems.limit import ContextLimit
from memtrial.workers.routed import Routing

Recall = Callable[[str], Sequence[Passage]]


class Freshness(Enum):
    """How memtrial can know that a system's stored outputs are still what it would give."""

    PINNED = auto()  # its code and packages are
    FINGERPRINT = auto()  # by the study's files and the installed packages, which is good enough under DVC
    UNKNOWN = auto()  # as of a service with no version


@dataclass(frozen=True, kw_only=True)
class Reuse:
    """Which stored outputs of its system a run may take."""

    any: bool = False
    attempt: str = ""  # those that this one made
    carried: bool = False  # those that DVC carries, if they were made under this fingerprint of the study
    fingerprint: str = ""
    why: str = "fresh=true runs it again."  # said when some were taken


@dataclass(frozen=True, kw_only=True)
class Setup(Routing):
    """What a run gives to its system."""

    dataset: Dataset
    questions: Callable[[], Sequence[Entry]]  # reads the dataset
    reuse: Reuse


class RunningSystem(ABC):
    """A system at work in one run."""

    def __init__(self) -> None:
        self.usage = Usage()  # of its own calls
        self.has_run = False  # whether `prepare` has found work to do

    @abstractmethod
    def recall(self, episode: Episode) -> Callable[[Question], Recalled]:
        """Return what each question of the episode gets. It never spends: work not yet done is `not_asked`."""

    @property
    def episodes_at_once(self) -> int:
        return 1

    def has_work(self, episode: Episode) -> bool:
        """Return whether `prepare` has anything to do for the episode."""
        return False

    def at_work(self) -> AbstractContextManager[None]:
        """Return a context that holds what `prepare` needs, such as workers."""
        return nullcontext()

    def prepare(self, episodes: Iterable[Episode]) -> Generator[Episode, None, None]:
        """Do the slow or paid work that `recall` needs, and yield each episode in turn. Most systems have none."""
        yield from ()

    def stop(self, cause: str) -> None:
        """Start no further paid work."""
        self.usage.stopped = self.usage.stopped or cause

    def costs(self) -> dict[str, Any] | None:
        """Return the `system` section of usage.json."""
        return None

    def ingestion(self, episode: Episode) -> dict[str, Any]:
        """Return the optional fields of the episode's line of contexts.jsonl: its memories, and what ingesting took."""
        return {}

    def recorded_contexts(self, episode: Episode) -> dict[str, Any] | None:
        """Return the episode's line of contexts.jsonl, if an earlier run wrote it."""
        return None


class System(Part):
    outside: ClassVar[bool] = False  # whether it is someone else's code, whose outputs are stored
    needs_evidence: ClassVar[bool] = False
    gives_context: ClassVar[bool] = True
    drives_model: ClassVar[bool] = False  # whether memtrial calls the run's model for it, at `endpoint`

    @abstractmethod
    def start(self, setup: Setup) -> RunningSystem: ...

    @property
    def kind(self) -> str:
        """As `memtrial systems` lists it."""
        return "built in"

    @property
    def package(self) -> str:
        """The name and version of the package that it runs on."""
        return ""

    @property
    def answers_itself(self) -> bool:
        """Whether it writes the answers. Otherwise it gives a context to the run's model and prompt."""
        return False

    @property
    def uses_run_model(self) -> bool:
        """Whether it writes the answers by calling the run's model, as a framework does."""
        return False

    @property
    def holds_two_users(self) -> bool:
        """Whether another user can be put where a fault would mix the two. If not, isolation is not measured."""
        return False

    @property
    def endpoint(self) -> Endpoint | None:
        return None

    @property
    def rewords(self) -> bool:
        """Whether a context may hold its evidence in other words, even beside turns that it quotes."""
        return False

    @property
    def routed(self) -> bool:
        """Whether it is given the address of a router, which forwards to the run's provider."""
        return False

    @property
    def models(self) -> dict[str, str]:
        """The models that it is known to call, by route."""
        return {}

    @property
    def needed_models(self) -> dict[str, str]:
        """Those of them that the run's provider must serve."""
        return self.models

    @property
    def fresh_by(self) -> Freshness:
        return Freshness.FINGERPRINT if self.own_code else Freshness.PINNED

    @property
    def secret_values(self) -> set[str]:
        """The secrets among its options. Jobs that differ in them share no outputs."""
        return set()

    def depends_on(self, provider: Provider) -> bool:
        """Return whether the provider is among the settings that can change its results."""
        return bool(self.models)

    def bound_to(self, model: Model, provider: Provider) -> Self:
        """Return the system with what it takes from the run's other parts."""
        return self

    def within(self, limit: ContextLimit) -> Self:
        """Return the system with the run's limit, if it builds the context itself."""
        return self

    def questions(self, dataset: Dataset, overridden: set[str], out: str | None) -> Dataset:
        """Return the dataset to run on. `overridden` holds the keys that the user gave."""
        return dataset

    def notes_on(self, episodes: Iterable[Episode]) -> list[str]:
        """Return what the user should know before it is given episodes that are asked partway."""
        return []

    def check_for(self, episodes: Iterable[Episode]) -> None:
        """Refuse episodes that it could not be given, before anything is spent."""

    def lacks(self) -> str | None:
        """Return what keeps it from running on this machine, with the remedy."""
        return None

    def install(self) -> None:
        """Fetch whatever of that can be fetched."""

    def require_ready(self) -> None:
        if lack := self.lacks():
            raise UsageError(f"{self.name} is {lack}")

    @property
    def not_installed(self) -> str:
        return f"not installed. Run: memtrial systems install {self.name}"


class Memory(System):
    """A system under test. It is given the history and the text of each question, and nothing else."""

    @abstractmethod
    def ingest(self, history: History) -> Recall:
        """Start from nothing, take in one episode, and return the way to search it."""

    def start(self, setup: Setup) -> RunningSystem:
        def contexts(history: History) -> Callable[[Question], Sequence[Passage]]:
            recall = self.ingest(history)
            return lambda question: recall(question.text)

        return RunningBuiltin(contexts)


class RunningBuiltin(RunningSystem):
    """A system that runs inside the pipeline, and is cheap enough to run again at every cut of every run."""

    def __init__(self, contexts: Callable[[History], Callable[[Question], Sequence[Passage]]]) -> None:
        super().__init__()
        self._contexts = contexts

    def recall(self, episode: Episode) -> Callable[[Question], Recalled]:
        cuts = [(self._contexts(history), questions) for history, questions in episode.cuts()]
        passages_for = {question.id: contexts for contexts, questions in cuts for question in questions}

        def recall(question: Question) -> Recalled:
            started = time.perf_counter()
            return Recalled(passages=passages_for[question.id](question), seconds=time.perf_counter() - started)

        return recall


def dated(turn: Turn) -> Passage:
    return Passage(turns.dated(turn), (turn.id,))


def best(passages: Sequence[Passage], scores: Sequence[float], count: int) -> list[Passage]:
    """Return the highest scoring, in the order in which they were said. A tie goes to the later one."""
    import numpy

    ranking = numpy.argsort(scores, kind="stable")[::-1][:count].tolist()
    return [replace(passages[position], rank=ranking.index(position)) for position in sorted(ranking)]
