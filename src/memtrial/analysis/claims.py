"""A score that someone states, held against the rows that it is said to come from."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal

from pydantic import Field

from memtrial.analysis.scored import Scored
from memtrial.parts import Options
from memtrial.subtasks import SUBTASKS

Measure = Literal["mean", "majority", "pass_rate", "split_local"]
MEASURES: dict[str, str] = {
    "mean": "mean score",
    "majority": "majority vote",
    "pass_rate": "share scoring 0.5 or more",
    "split_local": "mean of episodes",
}
_FINEST, _COARSEST = Decimal("1e-4"), Decimal("0.05")  # of what rounding may explain, in points


class Stated(Options):
    source: str
    percent: Decimal = Field(allow_inf_nan=False)  # with the digits that it was stated to
    measure: Measure = "mean"
    deviation: Decimal = Decimal(0)
    split: str | None = None

    @classmethod
    def of(
        cls, source: str, value: Decimal | None, measure: Measure = "mean", out_of: int = 1, split: str | None = None
    ) -> list["Stated"]:
        if value is None or not 0 <= value <= 100:
            return []
        percent = value if out_of == 100 else value.scaleb(2)
        return [cls(source=source, percent=percent, measure=measure, split=split)]

    @classmethod
    def of_count(cls, correct: int | None, total: int | None, measure: Measure) -> list["Stated"]:
        if correct is None or not total:
            return []
        return cls.of(f"the header's count, {correct:,} of {total:,}", Decimal(correct) / total, measure)

    def checked(self, rows: Sequence[Scored]) -> dict[str, Any]:
        recount = self._recount(rows)
        rounding = min(max(Decimal(5).scaleb(int(self.percent.as_tuple().exponent) - 1), _FINEST), _COARSEST)
        holds = recount is not None and abs(Decimal(100 * recount) - self.percent) <= rounding + self.deviation
        return {
            "source": self.source + (f" (± {self.deviation})" if self.deviation else ""),
            "measure": self.measure,
            "value": float(self.percent / 100),
            "recount": recount,
            "holds": holds,
        }

    def _recount(self, rows: Sequence[Scored]) -> float | None:
        if self.measure == "split_local":
            episodes = defaultdict(list)
            for row in rows:
                if (subtask := SUBTASKS.get(row.answer.category)) and subtask.split == self.split:
                    episodes[row.answer.episode].append(row.score)
            values = list(map(statistics.fmean, episodes.values()))
        elif self.measure == "mean":
            values = [row.score for row in rows]
        else:
            values = [row.passed if self.measure == "majority" else row.score >= 0.5 for row in rows]
        return statistics.fmean(values) if values else None
