"""A memory as the tool loop sees it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import ValidationError, validate_call

from memtrial.agents.wording import Offer
from memtrial.errors import describe
from memtrial.io.text import CHARACTERS_PER_TOKEN
from memtrial.records import History, Passage, Question
from memtrial.workers.routed import Step

_PAGE = 4096 * CHARACTERS_PER_TOKEN


class Result(NamedTuple):
    passages: Sequence[Passage] = ()  # from the memory
    remark: str = ""  # about them, such as how to get more
    error: str | None = None


class ToolError(Exception):
    """A call that cannot be carried out. The model is told why."""


class Toolbox(ABC):
    """One store and its tools. Any method may raise WorkerError."""

    reading: Offer  # for a question, which must not change the store
    writing: Offer | None = None  # for the model to take in a history; without it, the toolbox does that itself
    opening = Step(None)

    @abstractmethod
    def reset(self) -> Step: ...

    def ingest(self, history: History) -> Step:
        return self.append(history)

    def append(self, history: History) -> Step:
        raise NotImplementedError("the model writes this store")

    def ingest_neighbour(self, history: History) -> Step:
        raise NotImplementedError("this store holds one user")

    @abstractmethod
    def call(self, tool: str, arguments: dict[str, Any], question: Question | None) -> Step:
        """Return a step whose value is a Result. There is no question during ingestion."""

    def stored(self) -> int | None:
        return None

    def memories(self) -> Step:
        return Step(None)

    def cancel(self) -> None:  # noqa: B027
        """From another thread, make the calls that are under way raise."""

    def close(self) -> None: ...  # noqa: B027


def checked(tool: Callable[..., Step | Result], arguments: dict[str, Any]) -> Step:
    """Call a tool of our own, if the arguments fit its annotations. Null stands for an argument that is left out."""
    try:
        done = validate_call(tool)(**{name: value for name, value in arguments.items() if value is not None})
    except ValidationError as error:
        done = Result(error=describe(error))
    except ToolError as error:
        done = Result(error=str(error))
    return done if isinstance(done, Step) else Step(done)


def ranked(passages: Iterable[Passage]) -> list[Passage]:
    """Rank passages in their order, so that a limit on the context keeps the first."""
    return [replace(passage, rank=rank) for rank, passage in enumerate(passages)]


def page(lines: Sequence[Passage], start: int, end: int | None = None, most: int = 10**9) -> Result:
    """Return the lines from `start`, which counts from 1, as far as they fit on a page."""
    if not 1 <= start <= max(len(lines), 1) or (end is not None and end < start):
        raise ToolError(f"Give a range between 1 and {len(lines)}.")
    wanted, shown, size = lines[start - 1 : end], list[Passage](), 0
    for line in wanted[:most]:
        if shown and size + len(line.text) > _PAGE:
            break
        shown.append(line)
        size += len(line.text)
    more = len(wanted) - len(shown)
    return Result(ranked(shown), f"({more:,} more. Go on from {start + len(shown)}.)" if more else "")
