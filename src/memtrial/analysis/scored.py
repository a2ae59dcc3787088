"""A run's scored questions, alone or lined up with those of other runs."""

import shlex
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from memtrial.analysis.matching import pair_up, same_question
from memtrial.analysis.metrics import verdicts_by_question
from memtrial.errors import UsageError
from memtrial.protocols import average_of
from memtrial.records import OK, Answer, Score
from memtrial.results.config import DatasetRecord
from memtrial.results.intervals import Gap, gap_with_interval, mean_with_interval
from memtrial.results.metrics import Estimate
from memtrial.results.run_folder import RunFolder


@dataclass(frozen=True, slots=True)
class Scored:
    """An answer with its verdicts, one per judge repeat."""

    answer: Answer
    verdicts: tuple[float, ...]
    # Stored, since a ranking reads them once for every pair of runs.
    score: float = field(init=False)
    passed: bool = field(init=False)  # by most of the verdicts

    def __post_init__(self) -> None:
        object.__setattr__(self, "score", statistics.fmean(self.verdicts))
        object.__setattr__(self, "passed", self.score > 0.5)


@dataclass(frozen=True)
class Arm:
    """One side of a comparison: a run, or several pooled question by question."""

    label: str
    dataset: DatasetRecord
    rows: list[Scored]
    runs: tuple[RunFolder, ...] = ()
    weighted: bool = True  # as the run's own score is

    @cached_property
    def authority(self) -> tuple[bool, bool, str, int]:
        """Rank how far its episodes and categories can be trusted: they are the dataset's, or it has episodes.

        The last two only break a tie, so that the order of the runs decides nothing.
        """
        joined, episodes = bool(self.dataset.sha256 or self.dataset.questions_from), {r.answer.unit for r in self.rows}
        return joined, len(episodes) > 1, str(self.dataset.aggregation or ""), len(episodes)

    def mean(self, rows: Sequence[Scored], values: Sequence[float] | None = None) -> Estimate:
        """Average the rows' scores, or a value for each row, with the weights of the run's own score."""
        return mean_with_interval(
            [row.score for row in rows] if values is None else values,
            [row.answer.unit for row in rows],
            self.weights(rows),
        )

    def average(self, rows: Sequence[Scored], values: Sequence[float]) -> float:
        """Return what `mean` does, without the interval."""
        return statistics.fmean(values, self.weights(rows))

    def gap(self, rows: Sequence[Scored], gaps: Sequence[float]) -> Gap:
        """Average and test a difference for each row, with the weights of the run's own score."""
        return gap_with_interval(gaps, [row.answer.unit for row in rows], self.weights(rows))

    def weights(self, rows: Sequence[Scored]) -> list[float] | None:
        """Return what each row weighs in the dataset's own average, or None if all weigh the same."""
        average = average_of(self.dataset) if self.weighted else None
        return average.question_weights([row.answer.category for row in rows]) if average else None

    def counted(self, groups: Sequence[tuple[Scored, ...]], side: int = 0) -> list[tuple[Scored, ...]]:
        """Return the aligned questions that have a weight in the score. This arm's rows are at `side`."""
        weights = self.weights([group[side] for group in groups]) or [1] * len(groups)
        return [group for group, weight in zip(groups, weights, strict=True) if weight]


def scored_rows(answers: Sequence[Answer], scores: Sequence[Score]) -> list[Scored]:
    """Return the questions that have an answer and all their verdicts."""
    verdicts = verdicts_by_question(scores)
    return [
        Scored(answer, tuple(verdict.score or 0.0 for verdict in given))
        for answer in answers
        if answer.status == OK and (given := verdicts[answer.id]) and all(v.status == OK for v in given)
    ]


def arm_of(run: RunFolder | Arm) -> Arm:
    if isinstance(run, Arm):
        return run
    return Arm(run.label, run.config.dataset, scored_rows(run.answers, run.scores), (run,))


def pooled(label: str, arms: Sequence[Arm]) -> Arm:
    """Join arms into one, which has each question that all of them scored, with their mean score."""
    rows = [Scored(same[0].answer, tuple(row.score for row in same)) for same in align_questions(arms)]
    return Arm(label, arms[0].dataset, rows, tuple(run for arm in arms for run in arm.runs))


def judging_command(run: RunFolder) -> str:
    """Return the command that would judge a run's answers."""
    return f"memtrial run system=recorded system.path={shlex.quote(str(run.path))} judge=NAME"


class NothingSharedError(UsageError):
    """Runs that cannot be paired."""


def align_questions(arms: Sequence[Arm]) -> list[tuple[Scored, ...]]:
    """Return the questions that every arm scored, in the order of the first."""
    for arm in arms:
        if not arm.rows:
            raise NothingSharedError(
                f"{arm.label} has no scored question. To judge its answers: {judging_command(arm.runs[0])}"
            )
    first = arms[0]
    partners = [_partners(first, arm) for arm in arms[1:]]
    shared = [
        (row, *(found[index] for found in partners))
        for index, row in enumerate(first.rows)
        if all(index in found for found in partners)
    ]
    if not shared:
        runs = ", ".join(f"{arm.label} ({arm.dataset.name})" for arm in arms)
        raise NothingSharedError(f"These runs share no scored question: {runs}. Give runs of the same questions.")
    return shared


def by_questions(arms: Sequence[Arm]) -> list[list[Arm]]:
    """Group arms by their data: each joins the first group with which it shares at least half of either's questions."""
    groups: list[list[Arm]] = []
    for arm in arms:
        for group in groups:
            one_file = arm.dataset.sha256 and arm.dataset.sha256 == group[0].dataset.sha256
            shared, fewest = len(_partners(group[0], arm)), min(len(arm.rows), len(group[0].rows))
            if 2 * shared >= fewest or (one_file and shared):
                group.append(arm)
                break
        else:
            groups.append([arm])
    return groups


def _partners(first: Arm, other: Arm) -> dict[int, Scored]:
    if first.dataset.sha256 and first.dataset.sha256 == other.dataset.sha256:
        by_id = {row.answer.id: row for row in other.rows}
        # One file can still give other questions or golds under an id, as when other columns of it are read.
        return {
            index: partner
            for index, row in enumerate(first.rows)
            if (partner := by_id.get(row.answer.id)) and same_question(row.answer, partner.answer)
        }
    pairs = pair_up([row.answer for row in first.rows], [row.answer for row in other.rows])
    return {index: other.rows[partner] for index, partner in pairs.items()}
