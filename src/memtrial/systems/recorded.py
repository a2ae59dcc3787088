"""The answers of an earlier run, to be judged again."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import Field

from memtrial.datasets.base import Dataset
from memtrial.datasets.recorded import CHOICE, RecordedQuestions
from memtrial.errors import UsageError
from memtrial.parts import id_of
from memtrial.protocols import BENCHMARKS, benchmark_of
from memtrial.records import Episode, Question, Recalled
from memtrial.results.config import NOT_STATED
from memtrial.results.run_folder import ANSWERS, CONTEXTS, RunFolder
from memtrial.systems.base import RunningSystem, Setup, System

_HOW_THEY_WERE_MADE = ("system", "model", "prompt", "provider", "context", "trial")


class Recorded(System):
    id = "memtrial.systems.recorded.Recorded"

    path: str = Field(min_length=1, exclude=True)
    answer_key: Literal["original", "corrected"] = Field("original", exclude=True)  # the dataset records it

    @property
    def answers_itself(self) -> bool:
        return True

    @cached_property
    def source(self) -> RunFolder:
        return RunFolder(Path(self.path).expanduser())

    def start(self, setup: Setup) -> RunningSystem:
        return _Replay(cast(RecordedQuestions, setup.dataset))  # as `questions` made it

    def questions(self, dataset: Dataset, overridden: set[str], out: str | None) -> Dataset:
        """Take the questions from the recorded run, whether or not its dataset is named again."""
        name, target = self.source.config.dataset.name, self.source.config.dataset.target
        if out and Path(out).expanduser().resolve() == self.source.path.resolve():
            raise UsageError(f"out={out} would replace the verdicts of the recorded run. Choose another folder.")
        options = {key.removeprefix("dataset.") for key in overridden if key.startswith("dataset.")} - set(CHOICE)
        named = None
        if "dataset" in overridden or options:
            if name not in (dataset.name, NOT_STATED) and not ("dataset" in overridden and dataset.path):
                raise UsageError(f"{self.path} is a run of {name}, not {dataset.name}. Say dataset={name}, or nothing.")
            if self._adds_something(dataset, bool(options)):
                name, named = dataset.name, dataset.model_copy(update={"limit": None, "sample": None, "ids": None})
                target = id_of(named)
        key = benchmark_of(name, target).answer_key if self.answer_key == "corrected" else None
        if self.answer_key == "corrected" and not key:
            offered = ", ".join(benchmark.name for benchmark in BENCHMARKS if benchmark.answer_key)
            raise UsageError(f"There is a corrected answer key for {offered} only, and {self.path} is a run of {name}.")
        return RecordedQuestions(
            name=name,
            path=self.path,
            named=named,
            key=key,
            **dataset.model_dump(include=set(CHOICE)),
        )

    def _adds_something(self, dataset: Dataset, has_options: bool) -> bool:
        """Return whether the dataset must be read. One that is only named again may be large, or not at hand."""
        recorded = self.source.config.dataset.settings
        if recorded["name"] == NOT_STATED or not all(answer.golds for answer in self.source.answers):
            return True
        return has_options and any(
            recorded.get(key) != value for key, value in dataset.record().items() if key not in CHOICE
        )

    def check(self) -> None:
        _ = self.source.answers  # refuses a folder that lacks them
        self.source.require_unchanged(ANSWERS, CONTEXTS)

    def record(self) -> dict[str, Any]:
        made = self.source.config.answering.settings
        return {
            **super().record(),
            "method": "query",
            "answers_sha256": self.source.sums.get(ANSWERS),
            "of": {group: made[group] for group in _HOW_THEY_WERE_MADE if group in made},
        }


class _Replay(RunningSystem):
    def __init__(self, questions: RecordedQuestions) -> None:
        super().__init__()
        self._questions = questions

    def recall(self, episode: Episode) -> Callable[[Question], Recalled]:
        return lambda question: Recalled(recorded=self._questions.answer_to(question))

    def recorded_contexts(self, episode: Episode) -> dict[str, Any] | None:
        return self._questions.contexts.get(episode.id)
