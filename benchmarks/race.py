"""How soon a race is settled, and how often wrongly, on every pair of the public LoCoMo runs.

Run `memtrial reproduce locomo-field`, then `python benchmarks/race.py [FOLDER]`. It races the stored verdicts, so it
makes no call. The exit status is 1 if a median is over its limit, or more than 5% of the decisions are wrong.
"""

import math
import statistics
import sys
from itertools import combinations
from pathlib import Path

from memtrial.analysis.scored import align_questions, arm_of
from memtrial.race.betting import LEVEL, TOLERANCE
from memtrial.race.rounds import Race, Span
from memtrial.results.run_folder import find_runs

SEEDS = 6
LIMITS = {(10, math.inf): 0.05, (5, 10): 0.17, (2, 5): 0.55, (0, 2): 1.0}  # the median share, by the gap in points


def raced(ours: dict[str, Span], theirs: dict[str, Span], seed: int) -> tuple[str | None, int, int]:
    """Return the decision, the questions asked, and the rounds."""
    race, asked, rounds = Race(([id] for id in ours), theirs, dict.fromkeys(ours, 1.0), str(seed)), 0, 0
    while draws := race.next_round():
        race.record(draws, ours)
        asked, rounds = asked + len(draws), rounds + 1
    return race.decision, asked, rounds


def main() -> int:
    arms = [arm_of(run) for run in find_runs([Path(sys.argv[1] if sys.argv[1:] else "results/locomo-field")])]
    races, wrong = [], 0
    for pair in combinations(arms, 2):
        shared = align_questions(pair)
        ours, theirs = ({both[0].answer.id: Span(both[at].score, both[at].score) for both in shared} for at in (0, 1))
        gap = 100 * statistics.fmean(a.score - b.score for a, b in shared)
        truth = "tied" if abs(gap) < TOLERANCE else "ahead" if gap > 0 else "behind"
        for seed in range(SEEDS):
            decision, asked, rounds = raced(ours, theirs, seed + SEEDS * len(races))
            races.append((abs(gap), asked / len(shared), asked / rounds))
            wrong += decision != truth
    print(f"{len(arms)} runs, {len(races):,} races, {wrong} wrong decisions")
    over = wrong > LEVEL * len(races)
    for (low, high), limit in LIMITS.items():
        shares, sizes = zip(*((share, size) for gap, share, size in races if low <= gap < high), strict=True)
        over |= (median := statistics.median(shares)) > limit
        print(
            f"Gap of {low} to {high} points: {len(shares):,} races asked a median of {median:.1%} (the limit is "
            f"{limit:.0%}), in rounds of {statistics.median(sizes):.0f}"
        )
    return int(over)


if __name__ == "__main__":
    sys.exit(main())
