"""Finds the dataset that imported rows belong to."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from memtrial.config.compose import Composer
from memtrial.config.overrides import from_arguments
from memtrial.datasets.base import Dataset
from memtrial.errors import UsageError
from memtrial.importing.base import Line, ResultFile
from memtrial.importing.joining import mostly_found
from memtrial.io.console import warn
from memtrial.io.text import normalized
from memtrial.pins import UnavailableError
from memtrial.protocols import BENCHMARKS, benchmark_of
from memtrial.records import Answer
from memtrial.results.config import NOT_STATED


@dataclass(frozen=True)
class Source:
    """The dataset of imported rows. It has no questions if it could not be read, and the notes say why."""

    record: dict[str, Any]  # for config.yaml
    questions: list[Answer] | None = None
    notes: list[str] = field(default_factory=list)
    left_out: frozenset[str] = frozenset()  # the normalized texts of the questions that its protocol does not score


@dataclass
class BenchmarksAtHand:
    """The questions that unknown rows could be of: the named dataset's, or those of each benchmark on this machine."""

    typed: Sequence[str] = ()
    use: bool = True
    _read: dict[str, list[Answer]] = field(default_factory=dict)

    def __iter__(self) -> Iterator[tuple[str, list[Answer]]]:
        """Yield each benchmark's name, which is empty if the user gave it, and its questions."""
        options = dict(override.partition("=")[::2] for override in self.typed)
        named = options.get("dataset")
        for name in [named] if named else [rules.name for rules in BENCHMARKS if rules.auto_detected and self.use]:
            if name not in self._read:
                implied = benchmark_of(name).scope({}, (), "dataset.path" in options).options
                dataset = _compose(name, implied, options if named else {})
                self._read[name] = []
                with suppress(UnavailableError):
                    if named or all(pin.at_hand for pin in dataset.pins()):
                        self._read[name] = list(dataset.questions())
            if self._read[name]:
                yield "" if named else name, self._read[name]


def source_of(
    files: Sequence[ResultFile], rows: Sequence[tuple[int, Line]], typed: Sequence[str], use: bool, require: bool
) -> Source:
    """Read the rows' dataset. One that the `typed` overrides name must be available; an implied one need not be."""
    shown = {key: value for file in files for key, value in file.dataset.items()}
    if len(names := {file.dataset["name"] for file in files if file.dataset}) > 1:
        raise UsageError(f"These files are not one run: they are of {' and '.join(sorted(names))}. Import each alone.")
    options = dict(override.partition("=")[::2] for override in typed)
    if not (name := options.get("dataset", shown.get("name"))):
        if typed:
            raise UsageError("The file does not show its dataset. Add dataset=NAME.")
        return _without({"name": NOT_STATED}, rows, "The file does not show its dataset (name it with dataset=NAME)")
    benchmark = benchmark_of(name)
    categories = {line.answer.category for _, line in rows}
    scope = benchmark.scope(shown if name == shown.get("name") else {}, categories, "dataset.path" in options)
    dataset = _compose(name, scope.options, options)
    extent = {} if scope.missing_splits is None else {"missing_splits": scope.missing_splits}
    bare = {"name": name, "full_size": dataset.full_size, **extent}
    bare |= {"aggregation": scope.aggregation} if scope.aggregation else {}
    if not use:
        return _without(bare, rows, "The dataset was not used")
    if scope.unavailable and not dataset.path:
        return _without(bare, rows, scope.unavailable)
    try:
        questions = [q for q in dataset.questions() if scope.categories is None or q.category in scope.categories]
    except UnavailableError as error:
        if require or "dataset" in options:
            raise
        warn(str(error))
        return _without(bare, rows, "The dataset is not at hand")
    if not typed and not mostly_found(rows, questions, benchmark):
        reason = f"Most rows are not questions of {name} (give theirs with dataset.path=FILE)"
        return _without(bare | {"full_size": None}, rows, reason)
    record = {"name": dataset.name, **dataset.record()}
    if scope.stand_in and f"dataset.{scope.stand_in}" not in options:  # which histories the system read is not known
        record["questions_from"] = record.pop("sha256")
        del record[scope.stand_in]
    if all(file.whole_episodes for file in files):
        ids = {line.answer.id for _, line in rows}
        episodes = {question.episode for question in questions if question.id in ids}
        questions = [question for question in questions if question.episode in episodes] or questions
    scored, left_out = {normalized(question.question) for question in questions}, frozenset[str]()
    if benchmark.with_left_out and any(normalized(line.answer.question) not in scored for _, line in rows):
        every = _compose(name, scope.options | benchmark.with_left_out, options).questions()
        left_out = frozenset(normalized(q.question) for q in every if q.category == benchmark.left_out) - scored
    return Source(record | extent, questions, left_out=left_out)


def _compose(name: str, implied: Mapping[str, Any], typed: Mapping[str, str]) -> Dataset:
    options = {"dataset": name} | {f"dataset.{option}": value for option, value in implied.items()} | dict(typed)
    return Composer().run(from_arguments([f"{key}={value}" for key, value in options.items()], sweep=False)).dataset


def _without(record: dict[str, Any], rows: Sequence[tuple[int, Line]], reason: str) -> Source:
    notes = [
        f"{reason}. So these were not checked: which questions are missing, whether a question or gold was altered, "
        "the file's own categories and episodes, and duplicates among rows with no id."
    ]
    if len({line.answer.episode for _, line in rows}) == 1:
        notes.append(
            "The rows name one episode or none, so the interval takes them as independent, and may be too narrow."
        )
    return Source(record, None, notes)
