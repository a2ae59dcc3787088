"""What the products have in common: how turns are put to them, and how their memories are shown."""

import uuid
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, TypedDict

from memtrial.records import History, Turn

_SUMMARY_SHARE = 4  # Zep's evaluation takes 15 facts and 5 entities


class Sourced(TypedDict):
    """A memory, with the ids of the turns that it was made from."""

    text: str
    sources: list[str]


Item = str | Sourced


def text_of(item: Item) -> str:
    return item if isinstance(item, str) else item["text"]


def sourced(text: str, sources: Iterable[str] | None) -> Item:
    """Return a memory with its sources, or as plain text if none are known."""
    return Sourced(text=text, sources=ids) if (ids := list(dict.fromkeys(sources or ()))) else text


class SourceTracker:
    """Finds the sources of a store that names none, from what each step of an ingestion adds or rewrites."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._sources: dict[str, list[str]] = {}

    def note(self, texts: Mapping[str, str], turn_ids: Iterable[str]) -> None:
        """Take the whole store, by the ids of its memories, after it was given these turns."""
        changed, given = (id for id, text in texts.items() if text != self._texts.get(id)), list(turn_ids)
        for id in changed:
            self._sources.setdefault(id, []).extend(given)
        self._texts = dict(texts)

    @property
    def memories(self) -> list[Item]:
        return [sourced(text, self._sources[id]) for id, text in self._texts.items()]


def new_name() -> str:
    """For a store on a server that others may use too."""
    return f"memtrial-{uuid.uuid4().hex}"


def people(history: History) -> list[str]:
    """The speakers, in order of appearance, less an assistant and its system. A document has one, with no name."""
    speakers = dict.fromkeys(turn.speaker for turn in history.turns)
    return [speaker for speaker in speakers if speaker.lower() not in ("assistant", "system")] or [""]


def is_assistant(turn: Turn) -> bool:
    return turn.speaker.lower() == "assistant"


def role(turn: Turn, user: str) -> str:
    """In a chat as the speaker `user` sees it."""
    return "user" if turn.speaker == user else "assistant"


def in_utc(time: datetime) -> datetime:
    """The same day and hour, whatever the zone of this machine or of the data."""
    return time.replace(tzinfo=UTC)


def with_date(memory: str, time: datetime | str | None) -> str:
    """A time in text is in ISO 8601."""
    if not time:
        return memory
    day = datetime.fromisoformat(time) if isinstance(time, str) else time
    return f"[{day.day} {day:%B %Y}] {memory}"


def merged(found: Mapping[str, list[tuple[float, Item]]]) -> list[Item]:
    """Rank the (score, memory) pairs from each person's store together. A memory calls that person "the user"."""
    label = "(user: {}) " if len(found) > 1 else ""
    ranked = sorted(
        (-score, label.format(person) + text_of(item), [] if isinstance(item, str) else item["sources"])
        for person, hits in found.items()
        for score, item in hits
    )
    return [sourced(text, sources) for _, text, sources in ranked]


def blend(facts: list[Item], summaries: list[Item], top_k: int) -> list[Item]:
    """For a product that searches two kinds of memory: a quarter of the places go to summaries."""
    summaries = summaries[: max(top_k // _SUMMARY_SHARE, top_k - len(facts))]
    return facts[: top_k - len(summaries)] + summaries


def of_graph(
    edges: Iterable[Any], nodes: Iterable[Any], dated: bool, turns_of: Callable[[Any], Iterable[str]]
) -> tuple[list[Item], list[Item]]:
    """Return the facts and the entities of Zep or Graphiti.

    They date the facts of a history that has no dates by the day of the run. An entity gets no sources, since its
    summary does not hold all that the turns which mention it said.
    """
    facts = [sourced(with_date(edge.fact, edge.valid_at if dated else None), turns_of(edge)) for edge in edges]
    return facts, [f"{node.name}: {node.summary}" for node in nodes if node.summary]
