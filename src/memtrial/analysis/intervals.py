"""How far a mean could be from what other episodes of the same kind would give."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

_DIGITS = 12  # the last bits of a t quantile differ between builds of scipy


def mean_with_interval(
    values: Sequence[float], clusters: Sequence[Hashable], weights: Sequence[float] | None = None
) -> dict[str, Any]:
    """The mean, its standard error and its 95% interval, clustered by episode.

    With one cluster the questions are the units, and the interval holds for that episode only.
    """
    weights = weights or [1] * len(values)
    whole = math.fsum(weights)
    mean = math.fsum(value * weight for value, weight in zip(values, weights, strict=True)) / whole if values else None
    unit = "question" if len(set(clusters)) == 1 else "episode"
    if mean is None or len(values) == 1:
        return {"score": mean, "se": None, "ci95": {"low": None, "high": None, "unit": unit}}
    from scipy.special import stdtrit

    residuals = defaultdict(list)
    for index, (value, cluster, weight) in enumerate(zip(values, clusters, weights, strict=True)):
        residuals[cluster if unit == "episode" else index].append(weight * (value - mean))
    units = len(residuals)
    totals = map(math.fsum, residuals.values())
    se = math.sqrt(units / (units - 1) * math.fsum(total * total for total in totals)) / whole
    margin = round(float(stdtrit(units - 1, 0.975)), _DIGITS - 3) * se
    low, high = round(mean - margin, _DIGITS), round(mean + margin, _DIGITS)
    return {"score": mean, "se": round(se, _DIGITS), "ci95": {"low": low, "high": high, "unit": unit}}
