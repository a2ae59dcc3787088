"""Compares runs question by question. docs/reference/statistics.md has the formulas."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations
from typing import Any, Literal

from memtrial.analysis.scored import Arm, Scored, align_questions, arm_of
from memtrial.results.intervals import LEVEL
from memtrial.results.metrics import Interval
from memtrial.results.run_folder import RunFolder

Pairs = Sequence[tuple[Scored, ...]]


@dataclass(frozen=True)
class Difference:
    """A minus B, on the questions that both scored."""

    difference: float
    se: float | None
    ci95: Interval
    questions: int
    episodes: int
    score_a: float
    score_b: float
    only_a: int  # questions that A passed and B failed
    only_b: int
    mcnemar_p: float
    p: float
    significant: bool
    detectable: float | None  # the smallest true gap that these questions would reliably show
    weighted: bool  # the scores weigh the questions unequally, which the two counts do not


@dataclass(frozen=True)
class Contrast(Difference):
    """A difference with the labels of its two sides."""

    a: str
    b: str

    def against(self, reference: str) -> "Contrast":
        """Return the contrast with the side of this label as B."""
        if self.b == reference:
            return self
        ends = dict(zip(("high", "low"), (-end for end in self.ci95.ends or ()), strict=False))
        sides = {"a": self.b, "b": self.a, "score_a": self.score_b, "score_b": self.score_a}
        turned: dict[str, Any] = sides | {"only_a": self.only_b, "only_b": self.only_a}
        return replace(self, difference=-self.difference, ci95=self.ci95.model_copy(update=ends), **turned)


@dataclass(frozen=True)
class AdjustedContrast(Contrast):
    """One of several contrasts. It is `significant` only after Holm's correction."""

    holm_p: float


@dataclass(frozen=True)
class Flip:
    """A question that only one side passed."""

    id: str
    category: str
    question: str
    gold: str
    passed: Literal["a", "b"]
    answer_a: str | None
    answer_b: str | None


@dataclass(frozen=True)
class Pair(Contrast):
    """The full comparison of two runs."""

    unpaired: dict[str, int]  # by side, "a" or "b": scored questions that the other side lacks
    paired_by_id_alone: int
    same_answers: bool
    by_category: dict[str, Difference]
    flipped: list[Flip]


@dataclass(frozen=True)
class Standing:
    """A run's place in a ranking."""

    rank: int
    run: str
    score: float
    se: float | None
    ci95: Interval
    scored: int
    tied_with: list[str]  # the runs that it cannot be told from


@dataclass(frozen=True)
class Ranking:
    shared_questions: int
    ranking: list[Standing]  # best first
    pairs: list[AdjustedContrast]


def compare_pair(a: RunFolder | Arm, b: RunFolder | Arm) -> Pair:
    """Compare two runs on the questions that both scored. Raises NothingSharedError if there are none."""
    a, b = arm_of(a), arm_of(b)
    pairs = align_questions([a, b])
    by_category, guide = defaultdict(list), guide_of([a, b])
    for pair in pairs:
        by_category[pair[guide].answer.category].append(pair)
    return Pair(
        **vars(_difference(a, b, pairs)),
        a=a.label,
        b=b.label,
        unpaired={"a": len(a.rows) - len(pairs), "b": len(b.rows) - len(pairs)},
        paired_by_id_alone=sum(not all(row.answer.question for row in pair) for pair in pairs),
        same_answers=all(first.answer.answer == second.answer.answer for first, second in pairs),
        by_category={name: _difference(a, b, same) for name, same in sorted(by_category.items())},
        flipped=[_flip(*pair) for pair in pairs if pair[0].passed != pair[1].passed],
    )


def rank(runs: Sequence[RunFolder | Arm]) -> Ranking:
    """Rank runs on the questions that all of them scored, and test every pair."""
    arms = [arm_of(run) for run in runs]
    guide = guide_of(arms)
    shared = arms[guide].counted(align_questions(arms), guide)
    guides = [same[guide] for same in shared]
    means = [arms[guide].mean(guides, [same[at].score for same in shared]) for at in range(len(arms))]
    order = sorted(range(len(arms)), key=lambda at: -means[at].value)

    def contrast(i: int, j: int) -> Contrast:
        difference = _difference(arms[i], arms[j], [(same[i], same[j]) for same in shared])
        return Contrast(**vars(difference), a=arms[i].label, b=arms[j].label)

    places = list(combinations(order, 2))
    pairs = adjusted([contrast(i, j) for i, j in places])
    tied = {frozenset(both) for both, pair in zip(places, pairs, strict=True) if not pair.significant}
    ranking = [
        Standing(
            rank=1 + sum(mean.value > means[at].value for mean in means),
            run=arms[at].label,
            **dict(means[at]),
            scored=len(arms[at].counted([(row,) for row in arms[at].rows])),
            tied_with=[arms[other].label for other in order if frozenset((at, other)) in tied],
        )
        for at in order
    ]
    return Ranking(len(shared), ranking, pairs)


def adjusted(contrasts: Sequence[Contrast]) -> list[AdjustedContrast]:
    """Apply Holm's correction to contrasts that are read together."""
    found = []
    for contrast, p in zip(contrasts, holm([contrast.p for contrast in contrasts]), strict=True):
        values = {field.name: getattr(contrast, field.name) for field in fields(Contrast)}
        values["significant"] = p < LEVEL
        found.append(AdjustedContrast(**values, holm_p=p))
    return found


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values so that the chance of any false finding among them all is at most the level."""
    raised, highest = [1.0] * len(p_values), 0.0
    for done, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        raised[at] = highest = max(highest, min(1.0, (len(p_values) - done) * p_values[at]))
    return raised


def sign_test(down: int, up: int) -> float:
    """Return the exact two-sided p of so many moves each way. For passes and fails it is McNemar's test."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(down, up), down + up, 0.5))) if down != up else 1.0


def guide_of(arms: Sequence[Arm]) -> int:
    """Return the index of the arm that gives the episodes, categories and weights."""
    return max(range(len(arms)), key=lambda at: arms[at].authority)


def _difference(a: Arm, b: Arm, pairs: Pairs) -> Difference:
    side = guide_of([a, b])
    guide = (a, b)[side]
    pairs = guide.counted(pairs, side)
    guides = [pair[side] for pair in pairs]
    gap = guide.gap(guides, [first.score - second.score for first, second in pairs])
    only_a = sum(first.passed and not second.passed for first, second in pairs)
    only_b = sum(second.passed and not first.passed for first, second in pairs)
    return Difference(
        difference=gap.estimate.value,
        se=gap.estimate.se,
        ci95=gap.estimate.ci95,
        questions=len(pairs),
        episodes=len({row.answer.unit for row in guides}),
        score_a=guide.average(guides, [pair[0].score for pair in pairs]),
        score_b=guide.average(guides, [pair[1].score for pair in pairs]),
        only_a=only_a,
        only_b=only_b,
        mcnemar_p=sign_test(only_a, only_b),
        p=gap.p,
        significant=gap.p < LEVEL,
        detectable=gap.detectable,
        weighted=len(set(guide.weights(guides) or ())) > 1,
    )


def _flip(first: Scored, second: Scored) -> Flip:
    answer = first.answer
    return Flip(
        id=answer.id,
        category=answer.category,
        question=answer.question or second.answer.question,
        gold=" | ".join(answer.golds or second.answer.golds),
        passed="a" if first.passed else "b",
        answer_a=answer.answer,
        answer_b=second.answer.answer,
    )
