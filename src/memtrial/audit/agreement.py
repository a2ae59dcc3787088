"""Measures how far two judges, or a judge and a person, agree."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

from memtrial.analysis.paired import Ranking, rank
from memtrial.analysis.scored import Arm, align_questions, arm_of
from memtrial.results.metrics import CountedMeasure, Estimate, Interval
from memtrial.results.run_folder import RunFolder

_Z = 1.959963984540054  # of a 95% interval


@dataclass(frozen=True)
class Agreement:
    answers: int
    agreement: float  # the share of like verdicts
    kappa: float | None  # Cohen's, which takes out what chance alone would give


@dataclass(frozen=True)
class JudgeAgreement(Agreement):
    a: str
    b: str


@dataclass(frozen=True)
class Change:
    """What another judge does to a pair of runs. They are `swapped` if the gap is within chance under both."""

    judge: str
    a: str
    b: str
    change: Literal["reversed", "swapped", "separated", "tied"]


@dataclass(frozen=True)
class AcrossJudges:
    judges: dict[str, Ranking]
    agreement: list[JudgeAgreement]
    changes: list[Change]  # from the first judge's ranking


@dataclass(frozen=True)
class CorrectedScore(Agreement):
    """A run's score by a person's labels, and how far the judge agrees with them."""

    passed_wrongly: int
    failed_wrongly: int
    judge_passes: int
    judged: Estimate
    score: float
    ci95: Interval


def agreement(first: Sequence[bool], second: Sequence[bool]) -> Agreement:
    count = len(first)
    observed = sum(a == b for a, b in zip(first, second, strict=True)) / count
    chance = (sum(first) * sum(second) + (count - sum(first)) * (count - sum(second))) / count**2
    return Agreement(count, observed, (observed - chance) / (1 - chance) if chance < 1 else None)


def error_rates(runs: Sequence[RunFolder], right: str) -> dict[str, CountedMeasure]:
    """Measure how often the judge failed the run labelled `right`, and how often it passed each of the others."""
    rates = {}
    for run in runs:
        arm = arm_of(run)
        errors = [1 - row.score if run.label == right else row.score for row in arm.rows]
        rates[run.label] = CountedMeasure(
            **dict(arm.mean(arm.rows, errors)),
            questions=run.metrics.questions,
            scored=len(errors),
            failed=run.metrics.questions - len(errors),
        )
    return rates


def across_judges(judged: Mapping[str, Sequence[Arm]]) -> AcrossJudges:
    """Rank the same runs under each judge. `judged` has them in the same order and under the same labels."""
    names, size = list(judged), len(next(iter(judged.values())))
    # On the questions that every judge scored, so that a sample is not set against the whole.
    shared = [align_questions([judged[name][at] for name in names]) for at in range(size)]
    arms = {
        name: [replace(arm, rows=[same[place] for same in shared[at]]) for at, arm in enumerate(judged[name])]
        for place, name in enumerate(names)
    }
    passes = {name: [row.passed for arm in arms[name] for row in arm.rows] for name in names}
    rankings = {name: rank(arms[name]) for name in names}
    return AcrossJudges(
        rankings,
        [JudgeAgreement(**vars(agreement(passes[a], passes[b])), a=a, b=b) for a, b in combinations(names, 2)],
        [change for name in names[1:] for change in _changes(rankings[names[0]], rankings[name], name)],
    )


def _changes(before: Ranking, after: Ranking, judge: str) -> Iterator[Change]:
    """Yield the pairs that change places, or that gain or lose a significant gap."""
    earlier = {frozenset((pair.a, pair.b)): pair for pair in before.pairs}
    for pair in after.pairs:
        old = earlier[frozenset((pair.a, pair.b))]
        if old.a != pair.a and old.difference and pair.difference:
            yield Change(judge, pair.a, pair.b, "reversed" if old.significant or pair.significant else "swapped")
        elif old.significant != pair.significant:
            yield Change(judge, pair.a, pair.b, "separated" if pair.significant else "tied")


def corrected_score(arm: Arm, labels: Mapping[str, float]) -> CorrectedScore:
    """Return the judge's score, plus the mean by which a person's labels differ from it on a random sample."""
    rows = [row for row in arm.rows if row.answer.id in labels]
    judge, person = [row.passed for row in rows], [labels[row.answer.id] > 0.5 for row in rows]
    whole, count = arm.mean(arm.rows), len(rows)
    # In an average of subtasks a question weighs more or less than one, and so does an error on it.
    weights = arm.weights(arm.rows) or [1 / len(arm.rows)] * len(arm.rows)
    gaps = [
        (labels[row.answer.id] - row.score) * weight * len(arm.rows)
        for row, weight in zip(arm.rows, weights, strict=True)
        if row.answer.id in labels
    ]
    score = whole.value + math.fsum(gaps) / count
    # One made-up disagreement each way (Bonett and Price), or a small sample with none would leave no doubt.
    padded = [*gaps, 1, -1]
    variance = math.fsum(gap * gap for gap in padded) / len(padded) - (math.fsum(padded) / len(padded)) ** 2
    of_labels = _Z * math.sqrt(variance / len(padded) * (1 - count / len(arm.rows)))
    interval = Interval(low=None, high=None, unit=whole.ci95.unit)
    if ends := whole.ci95.ends:
        below, above = (math.hypot(end - whole.value, of_labels) for end in ends)
        interval = Interval(low=_share(score - below), high=_share(score + above), unit=whole.ci95.unit)
    return CorrectedScore(
        **vars(agreement(judge, person)),
        passed_wrongly=sum(j and not p for j, p in zip(judge, person, strict=True)),
        failed_wrongly=sum(p and not j for j, p in zip(judge, person, strict=True)),
        judge_passes=sum(judge),
        judged=whole,
        score=_share(score),
        ci95=interval,
    )


def _share(value: float) -> float:
    return min(1, max(0, value))
