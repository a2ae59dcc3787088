"""The nouns that every part of memtrial shares."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

from memtrial.errors import UsageError

OK = "ok"
NOT_MEASURED = "not_measured"  # the status of a score that would mean nothing for this system. It is no failure


_OPTIONAL = {"optional": True}  # written only where it has a value, so that other files keep their hashes


@dataclass(frozen=True, slots=True)
class Turn:
    id: str
    speaker: str
    text: str
    time: datetime | None
    session: int | None = None  # from 1; None where the history has no sessions


@dataclass(frozen=True, slots=True)
class Passage:
    """A piece of the context that a model reads, and the turns that it shows."""

    text: str
    turn_ids: tuple[str, ...] = ()
    rank: int | None = None  # 0 for the best of what a search found
    cited: bool = False  # whether an outside system named `turn_ids` as its sources


@dataclass(frozen=True, slots=True)
class History:
    """All that a memory system is shown of an episode: no gold, evidence or category."""

    turns: tuple[Turn, ...]  # of a conversation; or the chunks of a document, which have no speaker
    transcript: tuple[Passage, ...]  # the lines of the whole episode, as its benchmark lays them out

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.transcript)

    def until(self, turn_id: str | None) -> "History":
        """Return the history up to and including this turn; all of it for None."""
        if turn_id is None:
            return self
        turns = next(n for n, turn in enumerate(self.turns, 1) if turn.id == turn_id)
        lines = next(n for n, line in enumerate(self.transcript, 1) if line.turn_ids[-1:] == (turn_id,))
        return History(self.turns[:turns], self.transcript[:lines])

    def since(self, earlier: "History") -> "History":
        """Return what follows an earlier part of this history."""
        return History(self.turns[len(earlier.turns) :], self.transcript[len(earlier.transcript) :])


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    text: str
    golds: tuple[str, ...]
    category: str
    evidence: tuple[str, ...] = ()  # ids of the turns that hold the answer
    framed: str | None = None  # the text with its date or its benchmark's instruction, if it has one
    grading: dict[str, Any] = field(default_factory=dict)  # for judges only, such as a rubric
    date: str | None = None  # on which it is asked, as the dataset writes it
    # The id of the last turn that it may see; None for all. Not in the repr, by which a user's dataset is hashed.
    after: str | None = field(default=None, repr=False)

    @property
    def asked(self) -> str:
        """What a model or agent is asked. A search gets the bare text."""
        return self.framed or self.text


@dataclass(frozen=True, slots=True)
class Episode:
    """One conversation or document, and its questions. Intervals are clustered by episode."""

    id: str
    history: History
    questions: tuple[Question, ...]
    cluster: str | None = None  # the same for episodes that share a context, and so are not independent
    neighbour: History | None = None  # of another user, whom the same store holds while the questions are asked
    # Finds in a text the values that this user must not be shown, each with its kind of leak.
    leaks_in: Callable[[str], dict[str, str]] | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        places = {turn.id: place for place, turn in enumerate(self.history.turns)}
        for question in self.questions:
            if unknown := [id for id in question.evidence if id not in places]:
                raise UsageError(
                    f"The evidence of the question {question.id!r} is {unknown[0]!r}, but no turn of the episode "
                    f"{self.id!r} has that id."
                )
        if not (cut := [question for question in self.questions if question.after is not None]):
            return
        turns = Counter(turn.id for turn in self.history.turns)
        line_ends = {line.turn_ids[-1] for line in self.history.transcript if line.turn_ids}
        for question in cut:
            where = f"The question {question.id!r} is asked after {question.after!r}"
            if (count := turns[str(question.after)]) != 1:
                raise UsageError(f"{where}, but {count or 'no'} turns of the episode {self.id!r} have that id.")
            if question.after not in line_ends:
                raise UsageError(f"{where}, but no line of the transcript ends there. Only a chat can be cut.")
            if later := [id for id in question.evidence if places.get(id, 0) > places[str(question.after)]]:
                raise UsageError(f"{where}, so it cannot see its evidence {later[0]!r}, which comes later.")

    def cuts(self) -> list[tuple[History, list[Question]]]:
        """Return each part of the history that some questions may see, with those questions, the shortest first."""
        places = {turn.id: place for place, turn in enumerate(self.history.turns[:-1])}
        asked: dict[str | None, list[Question]] = {}
        for question in self.questions:
            asked.setdefault(question.after if question.after in places else None, []).append(question)
        order = sorted(asked, key=lambda after: len(self.history.turns) if after is None else places[after])
        return [(self.history.until(after), asked[after]) for after in order]


@dataclass(frozen=True, slots=True)
class ToolUse:
    """A tool call that the run's model made, with what came back."""

    step: int  # the number of the reply that made it, from 1
    tool: str
    arguments: str  # as the model wrote them, which may not be JSON
    shown: tuple[Passage, ...] = ()
    withheld: tuple[str, ...] = ()  # the passages that a limit on the context cut or left out
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Recalled:
    """What a system gave for one question: passages for our model to read, or an answer of its own.

    An answer that was found with tools has both. Its passages are then all that they gave, before any limit.
    """

    status: str = OK
    passages: Sequence[Passage] = ()
    searched: bool = False  # whether the passages are memories, even if they have no rank
    answer: str | None = None
    tool_uses: Sequence[ToolUse] = ()
    # Of the calls behind its own answer, where they could be seen.
    model: str | None = None
    cut_off: bool = False
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    backend: str | None = None
    sent: dict[str, Any] | None = None
    query_tokens: dict[str, dict[str, int]] | None = None  # of its own calls, by model
    seconds: float | None = None  # that it took, if that is known
    recorded: "Answer | None" = None  # by an earlier run, and kept whole


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """A line of answers.jsonl. `answer` is None unless the status is ok."""

    id: str
    episode: str
    category: str
    question: str
    golds: tuple[str, ...]
    answer: str | None
    status: str
    cut_off: bool = False
    model: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    # These are None where the system does not show what it retrieved.
    context: int | None = None  # index into the episode's line of contexts.jsonl
    context_tokens: int | None = None
    context_words: int | None = None
    passages: int | None = None
    evidence_recall: float | None = None
    reworded: bool | None = field(default=None, metadata=_OPTIONAL)  # no passage quotes or cites a turn
    cluster: str | None = None
    grading: dict[str, Any] = field(default_factory=dict)
    backend: str | None = field(default=None, metadata=_OPTIONAL)  # that OpenRouter chose
    sent: dict[str, Any] | None = field(default=None, metadata=_OPTIONAL)  # the fields that were not sent as asked
    prompt_cut: bool | None = field(default=None, metadata=_OPTIONAL)  # the server counted too few tokens
    marker: str | None = field(default=None, metadata=_OPTIONAL)  # FINAL ANSWER: is "missing" or "repeated"
    secret_retrieved: bool | None = field(default=None, metadata=_OPTIONAL)  # in runs that have no `leaks`
    # What `Episode.leaks_in` found in each place that could be seen: "context", "answer" and "store".
    leaks: dict[str, dict[str, str]] | None = field(default=None, metadata=_OPTIONAL)
    unmeasured: bool | None = field(default=None, metadata=_OPTIONAL)  # it needs a neighbour, and had none
    evidence: tuple[str, ...] | None = field(default=None, metadata=_OPTIONAL)  # to match with sources and memories
    query_tokens: dict[str, dict[str, int]] | None = field(default=None, metadata=_OPTIONAL)  # the system's, by model
    # Each has `step`, `tool` and `arguments`, and then `error`, or `context` for what it returned.
    tool_calls: tuple[dict[str, Any], ...] | None = field(default=None, metadata=_OPTIONAL)

    @property
    def unit(self) -> str:
        """What its interval is clustered by."""
        return self.cluster or self.episode


@dataclass(frozen=True, slots=True)
class Score:
    """A line of scores.jsonl. `score` is None unless the status is ok."""

    id: str
    repeat: int
    score: float | None
    status: str
    model: str | None = None
    metrics: dict[str, float | None] | None = field(default=None, metadata=_OPTIONAL)  # the extra ones, in repeat 0
    backend: str | None = field(default=None, metadata=_OPTIONAL)
    sent: dict[str, Any] | None = field(default=None, metadata=_OPTIONAL)
    prompt_cut: bool | None = field(default=None, metadata=_OPTIONAL)


def as_line(record: Answer | Score) -> dict[str, Any]:
    """Return a record as it is written to its file."""
    values = ((each, getattr(record, each.name)) for each in fields(record))
    return {each.name: value for each, value in values if value is not None or not each.metadata}
