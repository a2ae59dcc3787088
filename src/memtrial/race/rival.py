"""The run that a race is against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from memtrial.analysis.matching import same_question
from memtrial.analysis.metrics import verdicts_by_question
from memtrial.analysis.scored import judging_command
from memtrial.errors import UsageError
from memtrial.io.files import scratch_folder
from memtrial.race.rounds import Scores, span_of
from memtrial.records import Answer
from memtrial.results.comparability import yardstick_changes
from memtrial.results.lookup import named_runs
from memtrial.results.run_folder import SCORES


@dataclass(frozen=True)
class Rival:
    named: str  # as the user did
    record: dict[str, str]  # for config.yaml
    settings: dict[str, Any]
    answers: dict[str, Answer]
    scores: Scores

    @classmethod
    def read(cls, name: str) -> Self:
        with scratch_folder() as scratch:
            run, *others = named_runs([name], scratch)
            if others:
                raise UsageError(f"race={name} holds {len(others) + 1} runs. Name one, such as race={run.path}.")
            run.require_finished("to race against")
            if not run.config.judge.stated or not run.metrics.scored:
                raise UsageError(f"race={name} has no verdicts of a known judge. To judge it: {judging_command(run)}")
            verdicts = verdicts_by_question(run.scores)
            return cls(
                name,
                {"name": run.label, "sha256": run.sums[SCORES]},
                run.config.settings,
                {answer.id: answer for answer in run.answers},
                {answer.id: span_of(verdicts[answer.id]) for answer in run.answers},
            )

    def require_alike(self, settings: Mapping[str, Any], questions: Sequence[Answer]) -> None:
        """Refuse a run that has other questions or another judge."""
        fix = "A race needs the same questions and the same judge."
        if changes := yardstick_changes(self.settings, settings):
            raise UsageError(f"race={self.named} differs from this run in {', '.join(changes)}. {fix}")
        shared = sum(each.id in self.answers and same_question(each, self.answers[each.id]) for each in questions)
        if not shared == len(questions) == len(self.answers):
            sizes = f"{len(self.answers):,} questions and this run has {len(questions):,}"
            raise UsageError(f"race={self.named} has {sizes}, of which {shared:,} are the same. {fix}")
