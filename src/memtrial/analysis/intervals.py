"""How far a mean could be from what other episodes of the same kind would give."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

_DIGITS = 12  # the last bits of a t quantile differ between builds of scipy


def mean_with_interval(values: Sequence[float], episodes: Sequence[str]) -> dict[str, Any]:
    """The mean, its standard error and its 95% interval, clustered by episode.

    With one episode the questions are the units, and the interval holds for that episode only.
    """
    count = len(values)
    mean = math.fsum(values) / count if count else None
    unit = "question" if len(set(episodes)) == 1 else "episode"
    if mean is None or count == 1:
        return {"score": mean, "se": None, "ci95": {"low": None, "high": None, "unit": unit}}
    from scipy.special import stdtrit

    residuals = defaultdict(list)
    for index, (value, episode) in enumerate(zip(values, episodes, strict=True)):
        residuals[episode if unit == "episode" else index].append(value - mean)
    units = len(residuals)
    totals = map(math.fsum, residuals.values())
    se = math.sqrt(units / (units - 1) * math.fsum(total * total for total in totals)) / count
    margin = round(float(stdtrit(units - 1, 0.975)), _DIGITS - 3) * se
    low, high = round(mean - margin, _DIGITS), round(mean + margin, _DIGITS)
    return {"score": mean, "se": round(se, _DIGITS), "ci95": {"low": low, "high": high, "unit": unit}}
