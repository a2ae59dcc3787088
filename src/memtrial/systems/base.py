"""What a memory system is to memtrial."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from pydantic import Field

from memtrial.adapters import turns
from memtrial.errors import UsageError
from memtrial.parts import Amount, Part
from memtrial.records import Episode, History, Passage, Question, Turn

Recall = Callable[[str], Sequence[Passage]]


class System(Part):
    @property
    def answers_itself(self) -> bool:
        """Otherwise it gives a context, from which memtrial's model and prompt write the answer."""
        return False

    def lacks(self) -> str | None:
        """What keeps it from running on this machine, and the remedy."""
        return None

    def install(self) -> None:
        """Fetch whatever of that can be fetched."""

    def require_ready(self) -> None:
        if lack := self.lacks():
            raise UsageError(f"{self.name} is {lack}")

    @property
    def not_installed(self) -> str:
        return f"not installed. Run: memtrial systems install {self.name}"


class Builtin(System):
    """A system that runs inside the pipeline, and is cheap enough to run again."""

    @abstractmethod
    def contexts(self, episode: Episode) -> Callable[[Question], Sequence[Passage]]:
        """How each question of the episode gets its context. Only a control may implement this itself."""


class Memory(Builtin):
    """A system under test. It is given the history and the text of each question, and nothing else."""

    @abstractmethod
    def ingest(self, history: History) -> Recall:
        """Start from nothing, take in one episode, and return the way to search it."""

    def contexts(self, episode: Episode) -> Callable[[Question], Sequence[Passage]]:
        recall = self.ingest(episode.history)
        return lambda question: recall(question.text)


class RouterLink(NamedTuple):
    address: str
    held_up: Callable[[], float]  # seconds so far that were the provider's fault, which no time limit counts


class Session(Protocol):
    def call(self, method: str, seconds: float, *arguments: str) -> Any:
        """Raises AgentError."""

    def close(self) -> None: ...


class Agent(System):
    """Outside code with reset, ingest, and query or retrieve. What it returns is cached, question by question."""

    ingest_timeout: Amount = Field(14_400, gt=0, exclude=True)
    query_timeout: Amount = Field(120, gt=0, exclude=True)

    @property
    def routed(self) -> bool:
        """Whether it is given the address of a router, which forwards to the run's provider."""
        return True

    @property
    def models(self) -> dict[str, str]:
        """By route, those that it is known to call."""
        return {}

    @property
    def most_memories(self) -> int | None:
        """What it was asked to retrieve at most, and is held to."""
        return None

    @abstractmethod
    def open(self, router: RouterLink | None) -> Session: ...

    def open_another(self, first: Session, router: RouterLink | None) -> Session:
        """A second instance, as near to the first as two could ever be."""
        return self.open(router)

    def shown(self, history: History) -> str:
        """The argument of its `ingest`."""
        return history.text

    def stored(self, session: Session) -> int | None:
        """How many memories it holds, if it can tell."""
        return None

    def cache_identity(self) -> object:
        """Outputs are reused for as long as this stays the same."""
        return self.record()


class AgentError(Exception):
    """`lost` means that the agent's memory of the episode can no longer be relied on."""

    def __init__(self, status: str, message: str, *, lost: bool) -> None:
        super().__init__(message)
        self.status, self.lost = status, lost


def dated(turn: Turn) -> Passage:
    return Passage(turns.dated(turn), (turn.id,))


def best(passages: Sequence[Passage], scores: Sequence[float], count: int) -> list[Passage]:
    """The highest scoring, in the order in which they were said. A tie goes to the later one, on every machine."""
    import numpy

    ranking = numpy.argsort(scores, kind="stable")[::-1][:count].tolist()
    return [replace(passages[position], rank=ranking.index(position)) for position in sorted(ranking)]
