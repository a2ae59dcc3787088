"""A claim: a score that someone states, in a file's header, on the command line or under conf/."""

from decimal import Decimal

from pydantic import AliasChoices, Field

from memtrial.parts import Options
from memtrial.results.config import NOT_STATED, ClaimMeasure


class Claim(Options):
    """A score that someone states, with its source."""

    source: str
    # With the digits that it was stated to.
    percent: Decimal = Field(allow_inf_nan=False, validation_alias=AliasChoices("score", "percent"))
    measure: ClaimMeasure | None = "mean"  # None for a typed figure, which may be of any
    deviation: Decimal | None = None
    split: str | None = None
    system: str = NOT_STATED
    run_by: str | None = None  # who ran the system to get this score, if that is known
    prompt: str = NOT_STATED
    by_category: dict[str, float] = Field(default_factory=dict)  # in percent

    @classmethod
    def of(
        cls,
        source: str,
        value: Decimal | None,
        measure: ClaimMeasure = "mean",
        out_of: int = 1,
        split: str | None = None,
    ) -> list["Claim"]:
        """Return the claim that a header's figure makes, or none if the figure is absent or no score."""
        if value is None or not 0 <= value <= 100:
            return []
        percent = value if out_of == 100 or value > 1 else value.scaleb(2)
        return [cls(source=source, percent=percent, measure=measure, split=split)]

    @classmethod
    def of_count(cls, correct: int | None, total: int | None, measure: ClaimMeasure) -> list["Claim"]:
        if correct is None or not total:
            return []
        return cls.of(f"the header's count, {correct:,} of {total:,}", Decimal(correct) / total, measure)

    @property
    def label(self) -> str:
        return f"{self.system} (run by {self.run_by})" if self.run_by else self.system

    @property
    def stated(self) -> str:
        return f"{float(self.percent):.2f}" + (f" ± {float(self.deviation):.2f}" if self.deviation else "")
