"""Confidence intervals: how far a mean could be from what other episodes of the same kind would give.

docs/reference/statistics.md has the formulas, and how often the intervals cover the truth.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from memtrial.records import OK
from memtrial.results.metrics import Estimate, GroupMean, Interval

if TYPE_CHECKING:
    import pandas

LEVEL, POWER = 0.05, 0.8
_Z = 1.959963985
_DIGITS, _QUANTILE_DIGITS = 12, 9  # the last bits of a quantile differ between builds of scipy


@dataclass(frozen=True)
class Gap:
    """A mean of paired differences, with the test that its interval agrees with."""

    estimate: Estimate
    p: float
    detectable: float | None  # the smallest true gap that the test would reliably show


def mean_with_interval(
    values: Sequence[float], clusters: Sequence[Hashable], weights: Sequence[float] | None = None
) -> Estimate:
    """Return the mean of scores from 0 to 1, its standard error and its 95% interval, clustered by episode.

    The interval is Wilson's, on the effective sample size. With one cluster the questions are the units, and it holds
    for that episode only.
    """
    sample = _Sample(values, clusters, weights)
    if sample.se is None:
        return sample.estimate()
    spread, size = sample.mean * (1 - sample.mean), sample.size
    if spread > 0:
        # Partial scores vary less than passes and fails, so each tells more. The added term keeps this finite.
        size *= spread * (size + 1) / (size * sample.variance + spread)
    if spread > 0 and sample.se:
        size = min(size, spread * (_Z / (sample.t(1 - LEVEL / 2) * sample.se)) ** 2)
    return sample.estimate(*_wilson(sample.mean, size))


def gap_with_interval(
    gaps: Sequence[float], clusters: Sequence[Hashable], weights: Sequence[float] | None = None
) -> Gap:
    """Return the mean of paired differences with its t test, clustered by episode.

    Where every episode shows the same gap there is no spread to test it against, and an exact sign test decides.
    """
    from scipy.special import stdtr

    sample = _Sample(gaps, clusters, weights)
    if sample.se is None:
        return Gap(sample.estimate(), 1.0, None)
    if not sample.se:
        return _sign_test(sample)
    margin = sample.t(1 - LEVEL / 2) * sample.se
    return Gap(
        sample.estimate(max(-1.0, sample.mean - margin), min(1.0, sample.mean + margin)),
        p=2 * float(stdtr(sample.freedom, -abs(sample.mean) / sample.se)),
        detectable=margin + sample.t(POWER) * sample.se,
    )


def mean_of_means(frame: "pandas.DataFrame", group: str) -> GroupMean:
    """Average the mean scores of the groups in one column. `frame` has one row per question."""
    rows = frame[frame["status"] == OK]
    sizes = Counter(rows[group])
    weights = [1 / sizes[name] for name in rows[group]]
    estimate = mean_with_interval(rows["score"].tolist(), rows["cluster"].tolist(), weights)
    return GroupMean(**dict(estimate), scored=len(rows))


class _Sample:
    """Weighted values in clusters. It has no standard error if there are fewer than two."""

    def __init__(self, values: Sequence[float], clusters: Sequence[Hashable], weights: Sequence[float] | None) -> None:
        self.values, self.weights = values, weights or [1] * len(values)
        self.whole = math.fsum(self.weights)
        self.unit: Literal["episode", "question"] = "question" if len(set(clusters)) == 1 else "episode"
        self.mean = self.average(values) if values else math.nan
        residuals = defaultdict(list)
        for index, (value, cluster, weight) in enumerate(zip(values, clusters, self.weights, strict=True)):
            residuals[cluster if self.unit == "episode" else index].append(weight * (value - self.mean))
        self.freedom = len(residuals) - 1
        self.se: float | None = None
        if self.freedom > 0:
            squares = math.fsum(total * total for total in map(math.fsum, residuals.values()))
            se = math.sqrt(len(residuals) / self.freedom * squares) / self.whole
            self.se = se if round(se, _DIGITS) else 0.0

    def average(self, values: Sequence[float]) -> float:
        return math.fsum(value * weight for value, weight in zip(values, self.weights, strict=True)) / self.whole

    @property
    def variance(self) -> float:
        return self.average([(value - self.mean) ** 2 for value in self.values])

    @property
    def size(self) -> float:
        return _kish_size(self.weights)

    def t(self, probability: float) -> float:
        from scipy.special import stdtrit

        return round(float(stdtrit(self.freedom, probability)), _QUANTILE_DIGITS)

    def estimate(self, *ends: float) -> Estimate:
        low, high = (round(end, _DIGITS) for end in ends) if ends else (None, None)
        return Estimate(
            score=self.mean if self.values else None,
            se=None if self.se is None else round(self.se, _DIGITS),
            ci95=Interval(low=low, high=high, unit=self.unit),
        )


def _kish_size(weights: Sequence[float]) -> float:
    """Return how many equal weights would give a mean as precise as these do."""
    return math.fsum(weights) ** 2 / math.fsum(weight * weight for weight in weights) if any(weights) else 0.0


def _wilson(share: float, size: float) -> tuple[float, float]:
    added = _Z * _Z / size
    centre = (share + added / 2) / (1 + added)
    margin = math.sqrt(added * max(0.0, share * (1 - share)) + added * added / 4) / (1 + added)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def _sign_test(sample: _Sample) -> Gap:
    """Test which way the questions moved, as McNemar does for passes and fails.

    A gap is how much moved, times the net share of that which moved up. The interval joins Wilson's for the first
    and Clopper and Pearson's for the second, so it leaves out 0 just where the test is significant.
    """
    from scipy.special import betainc, betaincinv

    sizes = [abs(gap) for gap in sample.values]
    moved = sample.average(sizes)
    count = _kish_size([size * weight for size, weight in zip(sizes, sample.weights, strict=True)])
    up = count * sample.average([max(gap, 0) for gap in sample.values]) / moved if moved else 0.0
    down = max(0.0, count - up)
    fewest = round(float(betaincinv(up, down + 1, LEVEL / 2)), _QUANTILE_DIGITS) if up else 0.0
    most = round(float(betaincinv(up + 1, down, 1 - LEVEL / 2)), _QUANTILE_DIGITS) if down else 1.0
    ends = [(2 * share - 1) * amount for share in (fewest, most) for amount in _wilson(moved, sample.size)]
    p = min(1.0, 2 * float(betainc(max(up, down), min(up, down) + 1, 0.5))) if moved else 1.0
    return Gap(sample.estimate(min(ends), max(ends)), p, None)
