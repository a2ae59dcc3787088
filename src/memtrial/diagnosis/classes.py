"""Puts each wrong answer of a run in one class, and counts the classes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, get_args

from memtrial.analysis.leaks import could_leak, leaked
from memtrial.analysis.lexical import contains_gold
from memtrial.analysis.paired import guide_of
from memtrial.analysis.scored import Arm, Scored, align_questions, arm_of
from memtrial.datasets.base import Dataset
from memtrial.diagnosis.evidence import Trace, Traces, trace_evidence
from memtrial.diagnosis.source import open_dataset
from memtrial.errors import UsageError
from memtrial.io.console import warn_once
from memtrial.judges.rules import outcome_by_rule
from memtrial.pins import UnavailableError
from memtrial.protocols import benchmark_of
from memtrial.records import OK
from memtrial.results.intervals import Gap, mean_with_interval
from memtrial.results.metrics import Estimate, Measure
from memtrial.results.run_folder import CONTEXTS, RunFolder

Cause = Literal[
    "leaked", "gold_faulty", "judge_doubtful", "not_declined", "misread", "not_retrieved", "not_stored", "unknown"
]
CAUSES: tuple[Cause, ...] = get_args(Cause)  # the first that fits wins


@dataclass(frozen=True)
class Breakdown:
    """The wrong answers among some scored questions."""

    questions: int
    counts: dict[Cause, int]
    shares: dict[Cause, Estimate]  # of the questions, weighted as in the run's score if that counts them all


@dataclass(frozen=True)
class Diagnosis:
    """Why a run's wrong answers are wrong."""

    arm: Arm
    classes: dict[str, Cause]  # by question id, for wrong answers only
    traces: Traces
    lacking: list[str]  # a sentence for each input that could not be had
    unmeasured: set[Cause]  # the classes that could not be looked for, whose count of 0 means nothing

    @property
    def causes(self) -> list[Cause]:
        """The classes that this run's questions can have."""
        answers = [row.answer for row in self.arm.rows]
        possible = {
            "leaked": any(map(could_leak, answers)),
            "not_declined": any(answer.grading.get("abstention") for answer in answers),
        }
        return [cause for cause in CAUSES if possible.get(cause, True)]

    def breakdown(self, rows: Sequence[Scored] | None = None) -> Breakdown:
        """Count the classes among these rows, or else in the whole run."""
        rows = self.arm.rows if rows is None else rows
        found = [self.classes.get(row.answer.id) for row in rows]
        shares = {cause: self.arm.mean(rows, [float(each == cause) for each in found]) for cause in self.causes}
        return Breakdown(len(rows), {cause: found.count(cause) for cause in shares}, shares)

    def by_category(self) -> dict[str, Breakdown]:
        rows = defaultdict(list)
        for row in self.arm.rows:
            rows[row.answer.category].append(row)
        return {name: self.breakdown(same) for name, same in sorted(rows.items())}

    def evidence_recall(self) -> Measure | None:
        """Return the mean share of the named evidence that was retrieved. It is an estimate if the traces are."""
        shares = {id: trace.retrieved for id, trace in self.traces.by_id.items() if trace.retrieved is not None}
        if not shares or self.traces.from_gold or not self.traces.complete:
            return None
        rows = [row for row in self.arm.rows if row.answer.id in shares]
        found = mean_with_interval([shares[row.answer.id] for row in rows], [row.answer.unit for row in rows])
        return Measure(**dict(found), questions=len(rows))


@dataclass(frozen=True)
class Move:
    """How one class differs between two runs, on the questions that both scored."""

    a: int
    b: int
    gap: Gap  # A minus B, as a share of the questions


@dataclass(frozen=True)
class ClassComparison:
    a: Diagnosis
    b: Diagnosis
    moves: dict[Cause, Move]


def diagnose(run: RunFolder, overrides: Sequence[str] = (), *, download: bool = False) -> Diagnosis:
    """Classify a run's wrong answers: those that most verdicts fail, and any that leaked. It calls no model.

    `overrides`, such as dataset.path=FILE, say where the run's dataset is. Without `download`, only pinned files
    that are on this machine are read. What cannot be had is listed in `lacking`.
    """
    arm, lacking = arm_of(run), list[str]()
    # A question that is not measured has no score to lose, but it can leak.
    unmeasured = [Scored(answer, (1.0,)) for answer in run.answers if answer.unmeasured and answer.status == OK]
    arm = replace(
        arm, rows=arm.rows + unmeasured, weighted=all(arm.weights(arm.rows) or ())
    )  # or a class could hold answers and have no share
    given = open_dataset(run, overrides) if overrides else None

    def dataset() -> Dataset | None:
        try:
            found = given or open_dataset(run, download=download)
            _ = found.entries  # reads it
        except UsageError as error:
            lacking.append(
                f"The turns of {run.label} are not at hand, so some answers are unknown. {error} "
                "`memtrial diagnose` downloads a benchmark, and takes dataset.path=FILE."
            )
            return None
        return found

    traces = trace_evidence(run, arm.rows, dataset)
    if not traces.by_id and not (run.path / CONTEXTS).is_file() and any(row.answer.passages for row in arm.rows):
        lacking.append(f"{run.label} lacks {CONTEXTS}, so some answers are unknown. Fetch it with `dvc pull`.")
    wrong = [row for row in arm.rows if not row.passed or leaked(row.answer)]
    faulty = _faulty_golds(arm, wrong, lacking, download=download)
    classes = {row.answer.id: _cause(row, faulty or {}, traces) for row in wrong}
    seen = any(trace.retrieved is not None for trace in traces.by_id.values())
    measured: dict[Cause, bool] = {
        "gold_faulty": faulty is not None,
        "misread": seen or not wrong,
        "not_retrieved": seen or not wrong,
        "not_stored": any(trace.stored is not None for trace in traces.by_id.values()),
    }
    return Diagnosis(arm, classes, traces, lacking, {cause for cause, known in measured.items() if not known})


def causes_of(diagnoses: Sequence[Diagnosis]) -> list[Cause]:
    """Return the classes that any of these runs can have."""
    possible = {cause for found in diagnoses for cause in found.causes}
    return [cause for cause in CAUSES if cause in possible]


def class_column(run: RunFolder) -> list[Cause | None]:
    """Return the class of each of a run's answers, or None for one that passed or has no score."""
    found = diagnose(run)
    for sentence in found.lacking:
        warn_once(sentence)
    return [found.classes.get(answer.id) for answer in run.answers]


def compare_classes(run_a: RunFolder, run_b: RunFolder) -> ClassComparison | None:
    """Compare the classes of two runs, question by question. None if neither shows what became of the evidence."""
    if all(answer.passages is None for run in (run_a, run_b) for answer in run.answers):
        return None
    a, b = diagnose(run_a), diagnose(run_b)
    pairs = align_questions([a.arm, b.arm])
    side = guide_of([a.arm, b.arm])
    guide, rows = (a, b)[side].arm, [pair[side] for pair in pairs]
    first = [a.classes.get(row.answer.id) for row, _ in pairs]
    second = [b.classes.get(row.answer.id) for _, row in pairs]
    moves = {
        cause: Move(
            first.count(cause),
            second.count(cause),
            guide.gap(rows, [(ours == cause) - (theirs == cause) for ours, theirs in zip(first, second, strict=True)]),
        )
        for cause in causes_of([a, b])
    }
    return ClassComparison(a, b, moves)


def _faulty_golds(arm: Arm, wrong: Sequence[Scored], lacking: list[str], *, download: bool) -> dict[str, str] | None:
    """Return the corrected gold of each wrong answer that has one, or None if there is no list to look in."""
    benchmark = benchmark_of(arm.dataset.name, arm.dataset.target)
    if not (key := benchmark.answer_key) or arm.dataset.answer_key or not wrong:
        return None
    if download or key.pin.at_hand:
        with suppress(UnavailableError):
            return key.corrections([row.answer for row in wrong])
    lacking.append(
        f"The list of {benchmark.title}'s faulty golds is not at hand, so no answer is classed as gold_faulty. "
        "`memtrial diagnose` downloads it, given a network."
    )
    return None


def _cause(row: Scored, faulty: Mapping[str, str], traces: Traces) -> Cause:
    answer, trace = row.answer, traces.by_id.get(row.answer.id, Trace())
    if leaked(answer):
        return "leaked"
    if answer.id in faulty:
        return "gold_faulty"
    has_gold = contains_gold(answer)
    if max(row.verdicts) > 0.5 or (has_gold and outcome_by_rule(answer) is None):  # a rule leaves no doubt
        return "judge_doubtful"
    if answer.grading.get("abstention"):
        return "not_declined"
    if trace.retrieved == 1:
        return "misread"
    if trace.retrieved is not None and (trace.stored or not (traces.has_memories and trace.store_is_shown)):
        return "not_retrieved"
    return "not_stored" if trace.stored is False else "unknown"
