"""The checks by which `memtrial compare` fails a change. Each holds the first side against the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memtrial.analysis.leaks import exposed
from memtrial.analysis.paired import compare_pair, holm, sign_test
from memtrial.analysis.scored import Arm, align_questions
from memtrial.errors import UsageError
from memtrial.io.console import counted
from memtrial.protocols import average_of
from memtrial.results import comparability
from memtrial.results.comparability import YARDSTICK
from memtrial.results.intervals import LEVEL

_TO_ACCEPT = "Run both in the same way, or add --allow-different to check what they share."
_NAMES = {"subset": "questions are"}
_DIGITS = 9  # a score that equals its limit keeps to it, whatever the last bits of the floats


@dataclass(frozen=True)
class Gate:
    fail_if_worse: bool = False
    max_drop: float | None = None  # points
    min_score: float | None = None  # percent
    allow_different: bool = False

    @property
    def needs_other_side(self) -> bool:
        return self.fail_if_worse or self.max_drop is not None

    @property
    def is_set(self) -> bool:
        return self.needs_other_side or self.min_score is not None

    def check_alike(self, sides: Sequence[Arm]) -> None:
        """Refuse to hold the first side against one that is known to have another judge or other questions."""
        if not self.needs_other_side or self.allow_different:
            return
        first, *others = sides
        if not others:
            raise UsageError(f"No other run has the questions of {first.label}, so it cannot be checked. {_TO_ACCEPT}")
        for other in others:
            if found := "; ".join(_differences(first, other)):
                raise UsageError(f"{first.label} and {other.label} were not measured alike: {found}. {_TO_ACCEPT}")

    def failures(self, sides: Sequence[Arm], better: Sequence[str]) -> Iterator[str]:
        """Yield a sentence for each check that the first side fails. `better` beat it by the test across episodes."""
        first, others = sides[0], sides[1:]
        score = 100 * first.mean(first.rows).value if first.rows else None
        if self.min_score is not None and score is not None and round(score, _DIGITS) < self.min_score:
            yield f"{first.label} scores {score:.2f}, which is below --min-score {self.min_score:g}."
        if not self.needs_other_side:
            return
        drops = [-100 * compare_pair(first, other).difference for other in others]
        moves = [_moves(first, other) for other in others]
        within = holm([sign_test(*each) for each in moves])
        for other, drop, (down, up), p in zip(others, drops, moves, within, strict=True):
            tests = []
            if other.label in better:
                tests.append("by the paired test across episodes")
            if drop > 0 and down > up and p < LEVEL:
                tests.append(f"by the sign test within these episodes ({down:,} fell and {up:,} rose, p = {p:.2g})")
            if self.fail_if_worse and tests:
                yield f"{first.label} is significantly worse than {other.label}, {' and '.join(tests)}."
            if self.max_drop is not None and round(drop, _DIGITS) > self.max_drop:
                yield f"{first.label} is {drop:.2f} points below {other.label}, more than --max-drop {self.max_drop:g}."
            yield from _new_leaks(first, other)
            if (average := average_of(first.dataset)) and average.guards_categories:
                yield from self._by_category(first, other)

    def _by_category(self, first: Arm, other: Arm) -> Iterator[str]:
        """Check each category by itself. There is no correction for their number, as each is small."""
        for name, pair in compare_pair(first, other).by_category.items():
            if (drop := round(-100 * pair.difference, _DIGITS)) <= 0:
                continue
            said = f"On {name}, {first.label} is {drop:.2f} points below {other.label}"
            if self.fail_if_worse and (pair.significant or (pair.only_b > pair.only_a and pair.mcnemar_p < LEVEL)):
                yield f"{said}, which is significant ({pair.only_b:,} fell and {pair.only_a:,} rose)."
            if self.max_drop is not None and drop > self.max_drop:
                yield f"{said}, more than --max-drop {self.max_drop:g}."


def _new_leaks(first: Arm, other: Arm) -> Iterator[str]:
    """Yield a sentence for each way in which the first side exposes values that the other does not."""
    mine, theirs = (exposed([answer for run in arm.runs for answer in run.answers]) for arm in (first, other))
    for way, values in mine.items():
        if new := values - theirs.get(way, set()):
            yield f"{first.label} has a new leak: {counted(len(new), 'value')} {way}, unlike in {other.label}."


def _differences(first: Arm, other: Arm) -> list[str]:
    known = comparability.differences([first.runs[0], other.runs[0]])
    said = [
        f"the {_NAMES.get(part, part + ' is')} {' against '.join(known[part])}" for part in YARDSTICK if part in known
    ]
    if said or not first.rows:
        return said
    # The first side's own failures are left to the check that it is complete. What is not measured is said.
    shared, failed = (
        len(align_questions([first, other])),
        sum(run.metrics.failed + run.metrics.not_measured for run in first.runs),
    )
    if shared + max(run.metrics.not_measured for run in other.runs) < len(first.rows) or shared + failed < len(
        other.rows
    ):
        return [f"they scored {len(first.rows):,} and {len(other.rows):,} questions, of which {shared:,} are the same"]
    return []


def _moves(first: Arm, other: Arm) -> tuple[int, int]:
    """Count the questions on which the first side scores less, and those on which it scores more."""
    pairs = first.counted(align_questions([first, other]))
    gaps = [round(mine.score - theirs.score, _DIGITS) for mine, theirs in pairs]
    return sum(gap < 0 for gap in gaps), sum(gap > 0 for gap in gaps)
