"""Ranks the judged runs of a standing, and sets the new judge against the published one."""

import statistics
from dataclasses import dataclass, replace
from itertools import chain

from memtrial.analysis.paired import AdjustedContrast, Pair, adjusted, compare_pair
from memtrial.analysis.scored import Arm, Scored, align_questions, arm_of, pooled
from memtrial.audit.agreement import agreement
from memtrial.audit.findings import words
from memtrial.results.metrics import Estimate
from memtrial.studies.field import pooled_arms
from memtrial.studies.standing.planning import Plan


@dataclass(frozen=True)
class Row:
    """A run, or the pooled trials of one, on the questions that all runs scored."""

    arm: Arm
    score: Estimate
    words: float
    as_published: float | None = None
    gap: AdjustedContrast | None = None  # the user's run minus this one


@dataclass(frozen=True)
class Shift:
    """The new judge minus the published one, on the same answers."""

    label: str
    gap: Pair
    agreement: Estimate
    kappa: float | None


def ranked(plan: Plan) -> list[Row]:
    """Return the rows, best first."""
    arms = [arm_of(plan.own), *pooled_arms(plan.study, plan.public)]
    shared = align_questions(arms)
    own, *others = (replace(arm, rows=[same[at] for same in shared]) for at, arm in enumerate(arms))
    ids = {row.answer.id for row in own.rows}

    def row(arm: Arm) -> Row:
        answers = (row for run in arm.runs for row in arm_of(run).rows if row.answer.id in ids)
        return Row(arm, own.mean(arm.rows), statistics.fmean(map(words, answers)))

    rows = [row(own)] + [
        replace(row(arm), as_published=_as_published(plan, arm, ids), gap=gap)
        for arm, gap in zip(others, adjusted([compare_pair(own, arm) for arm in others]), strict=True)
    ]
    return sorted(rows, key=lambda row: -row.score.value)


def _as_published(plan: Plan, arm: Arm, ids: set[str]) -> float | None:
    """Return the score by the publisher's verdicts on these questions, or else what it claims for all of them."""
    stored = [[row for row in arm_of(plan.published[run.label]).rows if row.answer.id in ids] for run in arm.runs]
    if all(stored):
        return statistics.fmean(arm.mean(rows).value for rows in stored)
    claims = plan.study.runs[arm.runs[0].label].claims
    return float(claims[0].percent) / 100 if claims and len(ids) == arm.dataset.full_size else None


def shifts(plan: Plan) -> list[Shift]:
    """Compare the judges on each run that was published under the benchmark's own, and then on all of those."""
    benchmark = plan.own.config.dataset.name
    both = {
        run.label: (arm_of(run), arm_of(old))
        for run in plan.public
        if (old := plan.published[run.label]).config.judge.name == benchmark and old.metrics.scored
    }
    verdicts = {label: align_questions(arms) for label, arms in both.items()}
    found = [_shift(label, compare_pair(*arms), arms[0], verdicts[label]) for label, arms in both.items()]
    if len(both) > 1:
        arms = [pooled("all", side) for side in zip(*both.values(), strict=True)]
        found.append(_shift("all", compare_pair(*arms), arms[0], list(chain(*verdicts.values()))))
    return found


def _shift(label: str, gap: Pair, arm: Arm, verdicts: list[tuple[Scored, ...]]) -> Shift:
    new, old = ([pair[side].passed for pair in verdicts] for side in (0, 1))
    alike = arm.mean([pair[0] for pair in verdicts], [float(a == b) for a, b in zip(new, old, strict=True)])
    return Shift(label, gap, alike, agreement(new, old).kappa)
