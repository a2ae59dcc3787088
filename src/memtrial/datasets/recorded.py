"""The questions of an earlier run, which system=recorded judges again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field, InstanceOf

from memtrial.analysis.matching import match, same_gold, same_wording
from memtrial.datasets.base import Dataset
from memtrial.errors import UsageError
from memtrial.protocols.base import AnswerKey
from memtrial.records import Answer, Episode, History, Question
from memtrial.results.comparability import MISSING_ROW
from memtrial.results.run_folder import ANSWERS, CONTEXTS, RunFolder

CHOICE = ("limit", "sample", "sample_seed", "ids")


class RecordedQuestions(Dataset):
    """The questions of the run at `path`, with its golds unless a dataset is `named` or a `key` corrects them."""

    id = "memtrial.datasets.recorded.RecordedQuestions"

    named: Dataset | None = Field(None, exclude=True)
    key: InstanceOf[AnswerKey] | None = Field(None, exclude=True)

    @cached_property
    def source(self) -> RunFolder:
        return RunFolder(Path(str(self.path)).expanduser())

    def own_files(self) -> list[Path]:
        return [self.source.path / ANSWERS, *(self.named.files if self.named and self.named.path else [])]

    @cached_property
    def answers(self) -> dict[str, Answer]:
        answers = [answer for answer in self.source.answers if answer.status != MISSING_ROW]
        if self.named:
            answers = _asked_in(self.named, answers)
        if not all(answer.golds for answer in answers):
            raise UsageError(
                f"{self.path} was imported without its golds, so there is nothing to judge against. "
                "Add dataset=NAME, and dataset.path=FILE if need be."
            )
        if self.source.config.imported and all(answer.answer == "" for answer in answers):
            raise UsageError(f"{self.path} was imported without predictions, so there is nothing to judge.")
        fixed = self.key.corrections(answers) if self.key else {}
        return {a.id: _with_golds(a, a, (fixed[a.id],)) if a.id in fixed else a for a in answers}

    @cached_property
    def contexts(self) -> dict[str, dict[str, Any]]:
        """Each episode's line of contexts.jsonl, if that file is at hand."""
        lines = self.source.context_lines() if (self.source.path / CONTEXTS).is_file() else ()
        return {line["episode"]: line for line in lines}

    def answer_to(self, question: Question) -> Answer:
        answer = self.answers[question.id]
        return answer if answer.episode in self.contexts else replace(answer, context=None)

    def read(self) -> Iterator[Episode]:
        by_episode = defaultdict(list)
        for answer in self.answers.values():
            by_episode[answer.episode].append(answer)
        for episode, same in by_episode.items():
            questions = tuple(Question(a.id, a.question, a.golds, a.category, grading=a.grading) for a in same)
            yield Episode(episode, History((), ()), questions, same[0].cluster)

    def origin(self) -> dict[str, Any]:
        return self.named.origin() if self.named else dict(self.source.usage.get("dataset", {}))

    def record(self) -> dict[str, Any]:
        record = {"name": self.name, **self.named.record()} if self.named else dict(self.source.config.dataset.settings)
        record.pop("missing_questions", None)  # those left make a subset, which is judged in full
        if MISSING_ROW in self.source.metrics.failures:
            record["full_size"] = record.get("full_size") or self.source.metrics.questions
        if (race := self.source.metrics.race) and self.source.metrics.stopped_early:
            record["full_size"] = record.get("full_size") or race.questions
        if self.limit or self.sample or self.ids:
            record |= self.model_dump(mode="json", include=set(CHOICE))
        if self.key:
            record |= {"answer_key": "corrected", "corrections_sha256": self.key.pin.sha256}
        return record


def _asked_in(dataset: Dataset, answers: Sequence[Answer]) -> list[Answer]:
    """Return the answers to questions of this dataset, with its ids, golds and categories."""
    questions = list(dataset.questions())
    found = {
        place: answer
        for answer, place in reversed(list(zip(answers, match(answers, questions), strict=True)))
        if place is not None and same_wording(answer, questions[place])
    }
    if 2 * len(found) < min(len(answers), len(questions)):
        raise UsageError(f"Most recorded answers are not to questions of this {dataset.name}. Leave the dataset out.")
    asked = []
    for place, answer in sorted(found.items()):
        question = questions[place]
        labels = {name: getattr(question, name) for name in ("id", "episode", "cluster", "category", "question")}
        labels["context"] = answer.context if answer.episode == question.episode else None  # numbered by episode
        asked.append(_with_golds(replace(answer, grading=question.grading, **labels), answer, question.golds))
    return asked


def _with_golds(answer: Answer, before: Answer, golds: tuple[str, ...]) -> Answer:
    """Replace an answer's golds. The earlier ones are kept, so that a comparison still pairs the question."""
    changed = replace(answer, golds=golds)
    if same_gold(replace(changed, grading={}), replace(before, grading={})):
        return changed
    return replace(changed, grading=answer.grading | {"original_golds": list(before.golds)})
