"""Sets claims against the rows that they are said to come from, or against other runs."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

from pydantic import ValidationError

from memtrial.analysis.scored import Arm
from memtrial.errors import UsageError, describe
from memtrial.io.files import read_yaml
from memtrial.io.paths import conf_file
from memtrial.parts import Options
from memtrial.protocols import benchmark_of
from memtrial.results.claims import Claim
from memtrial.results.comparability import questions_held
from memtrial.results.config import AverageRecord, CheckedClaim, ClaimMeasure
from memtrial.results.run_folder import RunFolder

MEASURES: dict[str, str] = {
    "mean": "mean score",
    "majority": "majority vote",
    "pass_rate": "share scoring 0.5 or more",
    "split_local": "mean of episodes",
}
# What rounding may explain, in points. JSON drops the zeros that end a header's figure, and a person does not.
_FINEST, _COARSEST_IN_JSON, _COARSEST = Decimal("1e-4"), Decimal("0.05"), Decimal("0.5")


def checked(claim: Claim, arm: Arm) -> CheckedClaim:
    """Recount a claim from the rows that it is said to come from."""
    voted = any(len(row.verdicts) > 1 for row in arm.rows)
    measures: list[ClaimMeasure] = [claim.measure] if claim.measure else ["mean", "majority" if voted else "pass_rate"]
    recounts = {name: _recount(claim, arm, name) for name in measures}
    held = [name for name, recount in recounts.items() if _allows(claim, recount)]
    measure = (held or list(recounts))[0]
    return CheckedClaim(
        source=claim.source + (f" (± {claim.deviation})" if claim.deviation else ""),
        measure=measure,
        value=float(claim.percent / 100),
        recount=recounts[measure],
        holds=bool(held),
    )


def _allows(claim: Claim, recount: float | None) -> bool:
    last_digit = Decimal(5).scaleb(int(claim.percent.as_tuple().exponent) - 1)
    rounding = min(max(last_digit, _FINEST), _COARSEST_IN_JSON if claim.measure else _COARSEST)
    return recount is not None and abs(Decimal(100 * recount) - claim.percent) <= rounding + (claim.deviation or 0)


def _recount(claim: Claim, arm: Arm, measure: str) -> float | None:
    if measure == "split_local":
        episodes, benchmark = defaultdict(list), benchmark_of(arm.dataset.name, arm.dataset.target)
        for row in arm.rows:
            if benchmark.split_of(row.answer.category) == claim.split:
                episodes[row.answer.episode].append(row.score)
        return statistics.fmean(map(statistics.fmean, episodes.values())) if episodes else None
    values = [{"mean": row.score, "majority": row.passed, "pass_rate": row.score >= 0.5}[measure] for row in arm.rows]
    return arm.mean(arm.rows, values).score


class DatasetClaims(Options):
    """The contents of conf/claims/DATASET.yaml: claims that have no rows to recount, and their protocol."""

    dataset_sha256: str
    questions: int
    judge: str
    claims: list[Claim]

    def differences(self, run: RunFolder) -> list[str]:
        """List the ways in which a run is not like for like with the claims."""
        questions, differences = questions_held(run), []
        if questions != self.questions:
            differences.append(f"it has {questions:,} questions against their {self.questions:,}")
        dataset, judge = run.config.dataset, run.config.judge
        if dataset.sha256 != self.dataset_sha256:
            differences.append("it read another data file" if dataset.sha256 else "its data file is not known")
        if dataset.answer_key:
            differences.append("it has another answer key")
        if isinstance(dataset.aggregation, AverageRecord):
            differences.append("its score is another average")
        if not judge.stated:
            differences.append("its judge's prompt is not known")
        elif judge.name != self.judge:
            differences.append("it has another judge")
        return differences


def claims_for(runs: Sequence[RunFolder]) -> DatasetClaims | None:
    """Read the claims on the runs' dataset, if they share one that has any."""
    name, *others = {run.config.dataset.name for run in runs}
    if others or not (path := conf_file(f"claims/{name}.yaml")).is_file():
        return None
    try:
        return DatasetClaims.model_validate(read_yaml(path))
    except ValidationError as error:
        raise UsageError(f"{path}: {describe(error)}.") from None
