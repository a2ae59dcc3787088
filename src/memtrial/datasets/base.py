"""The base class of datasets: it finds the source files, and chooses and shards the questions."""

import difflib
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, Self

from pydantic import Field, field_validator, model_validator

from memtrial.errors import UsageError
from memtrial.io.files import sha256_of, sha256_of_text
from memtrial.llm.money import Budget, Usage
from memtrial.parts import Count, Index, Part, is_unset
from memtrial.pins import Pin
from memtrial.protocols.averages import Average
from memtrial.records import Answer, Episode


class Entry(NamedTuple):
    category: str
    episode: str
    id: str
    has_evidence: bool
    cluster: str | None = None
    after: str | None = None


class Producer(Protocol):
    """Runs a user's dataset in a worker."""

    def __call__(self) -> Iterator[Any]: ...

    def run(self, budget: Budget | None) -> Usage: ...


class Dataset(Part):
    path: str | None = Field(None, exclude=True)
    pin: Pin | None = Field(None, exclude=True)
    full_size: Count | None = None  # questions in the whole benchmark; a run with fewer is labelled a subset
    limit: Count | None = None
    sample: Count | None = None
    sample_seed: Index = 0
    ids: tuple[str, ...] | None = Field(None, min_length=1, exclude_if=is_unset)  # of the only questions to ask
    part: Literal["dev", "test"] | None = Field(None, exclude_if=is_unset)  # half of the episodes, drawn by `part_seed`
    part_seed: Index = Field(0, exclude_if=is_unset)
    aggregation: Average | None = Field(None, exclude=True)  # recorded only where it is set

    _producer: Producer | None = None

    @abstractmethod
    def read(self) -> Iterator[Episode]:
        """Yield every episode of the source, in order. Raises UsageError naming the file and row of a fault."""

    def produce(self) -> Iterator[Any]:
        """Yield what comes of a user's code, which a worker runs."""
        return self.read()

    def all_episodes(self) -> Iterator[Episode]:
        """Yield every episode, wherever it is read."""
        return self._producer() if self._producer else self.read()

    def buy(self, budget: Budget) -> list[Usage]:
        """Run a user's code now, while it may buy replies, and return what that spent."""
        return [self._producer.run(budget)] if self._producer else []

    @field_validator("ids", mode="before")
    @classmethod
    def _as_a_set(cls, ids: Any) -> Any:
        return None if ids is None else sorted(set(map(str, ids if isinstance(ids, list | tuple) else [ids])))

    @model_validator(mode="after")
    def _one_choice(self) -> Self:
        if self.ids and (self.limit or self.sample or self.part):
            raise ValueError("ids names the questions, so leave out limit, sample and part")
        if self.limit and self.sample:
            raise ValueError("give limit or sample, not both")
        if self.sample_seed and not self.sample:
            raise ValueError("sample_seed would be ignored without sample")
        if self.part_seed and not self.part:
            raise ValueError("part_seed would be ignored without part")
        return self

    def pins(self) -> list[Pin]:
        """Return the pinned files, which are read when no path is given."""
        if self.pin is None:
            raise UsageError(f"dataset={self.name} needs dataset.path=FILE.")
        return [self.pin]

    @property
    def users_at_once(self) -> int:
        """How many instances of a system one episode keeps open."""
        return 1

    def own_files(self) -> list[Path]:
        """Return the files that `path` names."""
        if not (path := Path(str(self.path)).expanduser()).is_file():
            raise UsageError(f"dataset.path: there is no file {self.path}.")
        return [path]

    @cached_property
    def files(self) -> list[Path]:
        return [pin.locate() for pin in self.pins()] if self.path is None else self.own_files()

    @property
    def file(self) -> Path:
        return self.files[0]

    @cached_property
    def sha256(self) -> str:
        """The hash of the file, or of the list of the files' hashes. Pinned files are not downloaded for it."""
        if self.path is None and self.pin is None and (code := self.own_code):  # a user's class, with no file
            return sha256_of_text(code.sha256 + "".join(map(_hash_of, self.all_episodes())))
        hashes = [pin.sha256 for pin in self.pins()] if self.path is None else list(map(sha256_of, self.files))
        return hashes[0] if len(hashes) == 1 else sha256_of_text("\n".join(hashes))

    @cached_property
    def entries(self) -> list[Entry]:
        """Every question of the source, in its order."""
        entries = [
            Entry(q.category, episode.id, q.id, bool(q.evidence), episode.cluster, q.after)
            for episode in self.all_episodes()
            for q in episode.questions
        ]
        if not entries:
            raise UsageError(f"{self.path or self.name} holds no question to ask.")
        _require_distinct_ids(self.name, entries)
        if isinstance(average := self.aggregation, Average):
            average.check_names({entry.category for entry in entries})
        return entries

    @cached_property
    def chosen(self) -> tuple[Entry, ...]:
        """The questions of the run, in the dataset's order."""
        if self.ids:
            return _named(self.name, self.entries, set(self.ids))
        entries = _half(self.entries, self.part == "dev", self.part_seed) if self.part else self.entries
        return tuple(_sample(entries, self.sample, self.sample_seed) if self.sample else entries[: self.limit])

    def episodes(self, shard: int = 0, shards: int = 1) -> Iterator[Episode]:
        """Yield the episodes of a shard, one in memory at a time, each with only its chosen questions."""
        wanted = {entry.id for entry in self.shard(shard, shards)}
        for episode in self.all_episodes():
            if questions := tuple(question for question in episode.questions if question.id in wanted):
                yield replace(episode, questions=questions)
                wanted -= {question.id for question in questions}
            if not wanted:
                return

    def questions(self) -> Iterator[Answer]:
        """Yield each chosen question, as a line of answers.jsonl that has no answer yet."""
        for episode in self.episodes():
            for question in episode.questions:
                yield Answer(
                    id=question.id,
                    episode=episode.id,
                    category=question.category,
                    question=question.text,
                    golds=question.golds,
                    answer=None,
                    status="not_asked",
                    cluster=episode.cluster,
                    grading=question.grading,
                )

    def shard(self, shard: int, shards: int) -> list[Entry]:
        """Return a shard's questions. Episodes are dealt to shards in turn, an order that `memtrial merge` undoes."""
        episodes = list(dict.fromkeys(entry.episode for entry in self.chosen))
        if shards > len(episodes):
            raise UsageError(f"shards={shards}, but a run splits by episode and this one has {len(episodes)}.")
        mine = set(episodes[shard::shards])
        return [entry for entry in self.chosen if entry.episode in mine]

    def summary(self) -> list[str]:
        """Return lines that say how the source was read, for a run to print first."""
        return []

    def origin(self) -> dict[str, Any]:
        """Return the options that find this data again and that `record` leaves out, for usage.json."""
        return {"path": str(Path(self.path).expanduser().resolve())} if self.path else {}

    def record(self) -> dict[str, Any]:
        average = {"aggregation": self.aggregation.model_dump()} if isinstance(self.aggregation, Average) else {}
        return {**super().record(), "sha256": self.sha256, **average}


def _hash_of(episode: Episode) -> str:
    cuts = [(question.id, question.after) for question in episode.questions if question.after is not None]
    return sha256_of_text(repr(episode) + (repr(cuts) if cuts else ""))


def _require_distinct_ids(dataset: str, entries: list[Entry]) -> None:
    """Refuse two questions with one id, or two episodes apart with one id. Results are filed by both."""
    episodes = [episode for episode, _ in groupby(entry.episode for entry in entries)]
    for noun, ids in (("question", [entry.id for entry in entries]), ("episode", episodes)):
        if len(set(ids)) < len(ids):
            (id, count), *_ = Counter(ids).most_common(1)
            raise UsageError(f"dataset={dataset} has {count:,} {noun}s with the id {id!r}. Give each an id of its own.")


def _named(dataset: str, entries: list[Entry], ids: set[str]) -> tuple[Entry, ...]:
    known = [entry.id for entry in entries]
    if unknown := sorted(ids.difference(known)):
        near = ", ".join(difflib.get_close_matches(unknown[0], known) or known[:3])
        raise UsageError(f"dataset.ids: {dataset} has no question {unknown[0]!r}. It has such as: {near}.")
    return tuple(entry for entry in entries if entry.id in ids)


def _half(entries: list[Entry], dev: bool, seed: int) -> list[Entry]:
    """Return the questions of half of the episodes. Episodes with the same context stay together."""
    units = sorted({e.cluster or e.episode for e in entries}, key=lambda unit: sha256_of_text(f"{seed} part {unit}"))
    if len(units) < 2:
        raise UsageError("dataset.part splits by episode, and these questions share one. Use dataset.sample.")
    first = set(units[: len(units) // 2])
    return [entry for entry in entries if ((entry.cluster or entry.episode) in first) == dev]


def _sample(entries: list[Entry], size: int, seed: int) -> list[Entry]:
    """Draw a sample in which every question is equally likely, and categories and episodes keep their shares.

    The picks are evenly spaced, from a seeded start, along the questions sorted by category and episode.
    """
    if size >= len(entries):
        return entries

    def drawn(text: str) -> int:
        return int(sha256_of_text(f"{seed} {text}"), 16)

    ranked = sorted(entries, key=lambda e: (e.category, drawn(e.category + e.episode), drawn(e.id)))
    start = drawn("start") % len(ranked)
    picked = {ranked[(start + pick * len(ranked)) // size] for pick in range(size)}
    return [entry for entry in entries if entry in picked]
