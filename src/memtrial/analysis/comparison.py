"""All that `memtrial compare` finds: pairs, a ranking, each factor's effect, and the spread of trials."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from pydantic_core import to_jsonable_python

from memtrial.analysis.paired import Contrast, Difference, Pair, Ranking, compare_pair, rank
from memtrial.analysis.scored import Arm, align_questions, arm_of, pooled
from memtrial.results import comparability
from memtrial.results.metrics import Interval
from memtrial.results.run_folder import RunFolder
from memtrial.results.trials import group_trials, trials_label


@dataclass(frozen=True)
class Effect:
    """What one level of a factor gains over the lowest level."""

    factor: str
    level: str
    against: str
    held: dict[str, str]  # the levels of the other factors; empty for the average over them
    gain: Difference


@dataclass(frozen=True)
class Trials:
    """The trials of one config, pooled."""

    run: str
    score: float
    se: float | None
    ci95: Interval
    questions: int
    trial_scores: list[float]
    trial_deviation: float


@dataclass(frozen=True)
class Comparison:
    pair: Pair | None  # of the first two sides; None if all the runs are trials of one config
    ranking: Ranking | None  # of three sides or more
    runs: list[str]  # the label of each side
    runs_of_a: list[str]
    protocol_differences: dict[str, list[str]]
    protocol_unknowns: dict[str, list[str]]
    altered_rows: dict[str, int]
    factors: list[Effect]
    trials: list[Trials]

    def better_than_first(self) -> list[str]:
        """Return the runs that the first is significantly below."""
        pairs: Sequence[Contrast] = self.ranking.pairs if self.ranking else [self.pair] if self.pair else []
        ordered = [(p.a, p.b) if p.difference >= 0 else (p.b, p.a) for p in pairs if p.significant]
        return [ahead for ahead, behind in ordered if behind == self.runs[0]]

    def as_json(self) -> dict[str, Any]:
        """Return what `memtrial compare --json` prints, with the pair's and the ranking's fields at the top."""
        found: dict[str, Any] = to_jsonable_python(self)
        for effect in found["factors"]:
            gain = effect.pop("gain")
            effect["with"] = effect.pop("held")
            effect |= {key: gain[key] for key in ("difference", "se", "ci95", "questions", "significant")}
        pair, ranking = found.pop("pair") or {}, found.pop("ranking") or {}
        return {**pair, **ranking, **found}


def sides_of(runs: Sequence[RunFolder | Arm]) -> list[Arm]:
    """Return the sides of a comparison, with the trials of one config pooled. Two runs are always two sides."""
    return [pooled(_pool_label(side), side) if len(side) > 1 else side[0] for side in _members(runs)]


def _members(runs: Sequence[RunFolder | Arm]) -> list[list[Arm]]:
    arms = [arm_of(run) for run in runs]
    return [[arm] for arm in arms] if len(arms) == 2 else _by_config(arms)


def compare(runs: Sequence[RunFolder | Arm]) -> Comparison:
    """Compare runs of the same questions."""
    given = [arm_of(run) for run in runs]
    groups, arms = _by_config(given), sides_of(given)
    firsts = [arm.runs[0] for arm in arms]
    imports = {arm.label: imported for arm in arms if (imported := arm.runs[0].config.imported)}
    return Comparison(
        pair=compare_pair(*arms[:2]) if len(arms) > 1 else None,
        ranking=rank(arms) if len(arms) > 2 else None,
        runs=[arm.label for arm in arms],
        runs_of_a=[arm.label for arm in _members(given)[0]],
        protocol_differences=comparability.differences(firsts),
        protocol_unknowns=comparability.unknowns(firsts) if len(arms) > 1 else {},
        altered_rows={label: count for label, imported in imports.items() if (count := imported.rows["altered"])},
        factors=_effects(arms),
        trials=[_trials(group) for group in groups if len(group) > 1],
    )


def _by_config(arms: Sequence[Arm]) -> list[list[Arm]]:
    by_run = {arm.runs[0]: arm for arm in arms}
    return [[by_run[run] for run in trials] for trials in group_trials(list(by_run))]


def _pool_label(group: Sequence[Arm]) -> str:
    return trials_label([arm.runs[0] for arm in group])


def _trials(group: Sequence[Arm]) -> Trials:
    pool, shared = pooled(_pool_label(group), group), align_questions(group)
    scores = [arm.mean([same[at] for same in shared]).value for at, arm in enumerate(group)]
    return Trials(
        run=pool.label,
        **dict(pool.mean(pool.rows)),
        questions=len(shared),
        trial_scores=scores,
        trial_deviation=statistics.stdev(scores),
    )


def _effects(arms: Sequence[Arm]) -> list[Effect]:
    """Compare each level of a factor with its lowest, overall and with the rest held. The runs must fill a grid."""
    factors = _factors(comparability.factors([arm.runs[0] for arm in arms]))
    levels = {name: list(dict.fromkeys(values)) for name, values in factors.items()}
    grid = dict(zip(zip(*factors.values(), strict=True), arms, strict=False))
    if len(factors) < 2 or not len(grid) == len(arms) == math.prod(map(len, levels.values())):
        return []
    effects = []
    for at, name in enumerate(factors):
        pools = {level: pooled(level, [arm for key, arm in grid.items() if key[at] == level]) for level in levels[name]}
        lowest, *others = sorted(pools, key=lambda level: statistics.fmean(row.score for row in pools[level].rows))
        rest = [other for other in factors if other != name]
        for level in others:
            sides: list[tuple[dict[str, str], Arm, Arm]] = [({}, pools[level], pools[lowest])]
            for held in product(*(levels[other] for other in rest)):
                a, b = (grid[(*held[:at], value, *held[at:])] for value in (level, lowest))
                sides.append((dict(zip(rest, held, strict=True)), a, b))
            effects += [Effect(name, level, lowest, fixed, compare_pair(a, b)) for fixed, a, b in sides]
    return effects


def _factors(differences: dict[str, list[str]]) -> dict[str, list[str]]:
    """Join into one factor the parts that always change together, as a judge and its repeats may."""
    together = defaultdict(list)
    for part, values in differences.items():
        together[tuple(map(values.index, values))].append(part)
    return {" and ".join(parts): differences[parts[0]] for parts in together.values()}
