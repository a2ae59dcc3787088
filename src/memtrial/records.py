"""The nouns that every part of memtrial shares."""

from dataclasses import dataclass
from datetime import datetime

OK = "ok"
# LoCoMo's files, and the result files that descend from them, give categories as these numbers.
LOCOMO_CATEGORIES = {
    "1": "multi-hop",
    "2": "temporal",
    "3": "open-domain",
    "4": "single-hop",
    "5": "adversarial",
}


@dataclass(frozen=True, slots=True)
class Turn:
    id: str
    speaker: str
    text: str
    time: datetime | None


@dataclass(frozen=True, slots=True)
class Passage:
    """A piece of the context that a model reads, and the turns that it shows."""

    text: str
    turn_ids: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class History:
    """All that a memory system is shown of an episode: no gold, evidence or category."""

    turns: tuple[Turn, ...]
    transcript: tuple[Passage, ...]  # the lines of the whole episode, as its benchmark lays them out


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    text: str
    golds: tuple[str, ...]
    category: str
    evidence: tuple[str, ...] = ()  # ids of the turns that hold the answer


@dataclass(frozen=True, slots=True)
class Episode:
    """One conversation or document, and its questions. Intervals are clustered by episode."""

    id: str
    history: History
    questions: tuple[Question, ...]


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
    context: int  # index into the episode's line of contexts.jsonl
    context_tokens: int
    context_words: int
    evidence_recall: float | None


@dataclass(frozen=True, slots=True)
class Score:
    """A line of scores.jsonl. `score` is None unless the status is ok."""

    id: str
    repeat: int
    score: float | None
    status: str
    model: str | None = None
