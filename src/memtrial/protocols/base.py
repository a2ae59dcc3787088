"""What general code may ask about a benchmark. The defaults are those of a dataset with no rules of its own."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from memtrial.pins import Pin
from memtrial.protocols.averages import Average
from memtrial.records import Answer


class AnswerKey(ABC):
    """A published list of a benchmark's faulty golds, with their corrections."""

    source: str  # who published it

    @property
    @abstractmethod
    def pin(self) -> Pin: ...

    @abstractmethod
    def corrections(self, answers: Sequence[Answer]) -> dict[str, str]:
        """Return the corrected gold, by id, of each question whose own is faulty. Raises UnavailableError."""


@dataclass(frozen=True)
class Scope:
    """The part of a benchmark that someone's result files cover."""

    options: dict[str, Any] = field(default_factory=dict)  # of the dataset, to read that part
    categories: Collection[str] | None = None  # None for all
    missing_splits: list[str] | None = None
    aggregation: str | None = None  # recorded even if the dataset is not read
    stand_in: str | None = None  # the option, if any, whose value was chosen only for having the same questions
    unavailable: str | None = None  # why the dataset cannot be read


class Benchmark:
    """The rules of one benchmark. A subclass is listed in `protocols.BENCHMARKS`."""

    name = ""  # as imported runs record it
    target = ""  # the class of its dataset, as other runs record it
    title = "the dataset"
    categories: tuple[str, ...] = ()  # that its mean of categories is over
    average: Average | None = None  # in place of the mean over questions
    answer_key: AnswerKey | None = None
    titles: Mapping[str, str] = {}  # in words, for the categories and groups that it names by a code
    left_out: str | None = None  # a category that its protocol does not score
    left_out_title = ""  # that category, as its files know it
    with_left_out: ClassVar[dict[str, Any]] = {}  # the options with which its dataset has that category too
    auto_detected = False  # whether rows in an unknown layout are tried against its questions, if those are at hand

    def leaves_out(self, category: str) -> bool:
        """Tell whether a result file's category is the one that the protocol does not score."""
        return False

    def variant_of(self, dataset: Mapping[str, Any]) -> str | None:
        """Name the size or split that a run read, from its dataset's recorded settings. None for the whole."""
        return variant if isinstance(variant := dataset.get("variant"), str) else None

    def split_of(self, category: str) -> str | None:
        return None

    def labelled(self, answer: Answer) -> Answer:
        """Return an imported row with what the benchmark's category numbers and ids imply."""
        return answer

    def scope(self, shown: Mapping[str, Any], categories: Collection[str], has_path: bool) -> Scope:
        """Return what result files cover, from the dataset options that they show and their rows' categories."""
        return Scope()
