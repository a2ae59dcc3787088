"""All that the runner knows of an outside system, however that was written."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from memtrial.errors import IncompleteError, UsageError
from memtrial.io.dates import parse_date
from memtrial.io.own_code import OwnCode
from memtrial.io.paths import calls_forbidden
from memtrial.records import History, Question
from memtrial.workers.routed import Routing, Site, Start, own_process

if TYPE_CHECKING:
    from memtrial.outside.instance import Instance

Tokens = dict[str, dict[str, int]]  # calls, prompt_tokens and completion_tokens, by model
_HISTORY = TypeAdapter(History)


def as_json(history: History) -> str:
    """Return a history without the fields that came after outputs were first stored, which keeps their keys."""
    later = {"turns": {"__all__": {"session"}}, "transcript": {"__all__": {"cited"}}}
    return _HISTORY.dump_json(history, exclude=later).decode()


@dataclass(frozen=True, kw_only=True)
class Contract:
    name: str
    guest: tuple[Any, ...]  # a function that makes its guest inside a worker, then the arguments
    start: Start = own_process
    instance: "Callable[[Site, Instance | None], Instance] | None" = None  # for a system that is more than a guest
    answers_itself: bool = False
    features: Collection[str] = ()  # which of "append", "date" and "memories" it has
    most_memories: int | None = None  # that it was asked to retrieve, and is held to

    # Its outputs are stored by the first of these, and by what it is shown. Earlier releases used the others.
    identities: Sequence[object]
    shown: Callable[[History], str] = as_json
    code: OwnCode | None = None  # the user's
    secrets: set[str] = field(default_factory=set)

    routed: bool = True
    models: Mapping[str, str] = field(default_factory=dict)  # that it is known to call, by route
    effort: str | None = None  # at which every model that it calls reasons
    tokens: Callable[[Sequence[str]], Tokens] | None = None  # of these texts, if its calls would not show them
    spends_elsewhere: bool = False  # or may, so that MEMTRIAL_NO_CALLS=1 cannot let it run

    ingest_timeout: float
    query_timeout: float
    workers: int | None = None  # episodes at once, if the user has chosen
    default_workers: int = 1
    concurrency: int = 1  # questions of an episode at once
    hints: Collection[str] = ()  # which of those two options would make it faster, and were left unset
    one_worker_holds_two: bool = False  # whether a second instance is made in the worker of the first
    may_share_a_store: bool = False  # with another worker, as far as memtrial knows
    never_resets: bool = False  # each episode gets a new store instead, which the system may fail to use

    def require_allowed(self) -> None:
        if self.spends_elsewhere and calls_forbidden():
            raise IncompleteError("The system has to run, and MEMTRIAL_NO_CALLS=1 forbids it. Use `dvc repro`.")

    def routing(self, of_run: Routing) -> Routing:
        return replace(of_run, effort=self.effort)

    def question(self, question: Question) -> tuple[str, datetime | None]:
        """Return all that it is shown of a question."""
        text = question.asked if self.answers_itself else question.text
        try:
            return text, parse_date(question.date) if "date" in self.features and question.date else None
        except ValueError as error:
            raise UsageError(f"The system takes the date of question {question.id}, but {error}.") from None
