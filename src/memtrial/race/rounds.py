"""Chooses the questions of a race round by round, and decides it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from memtrial.io.files import sha256_of_text
from memtrial.race.betting import TOLERANCE, Evidence
from memtrial.records import NOT_MEASURED, OK, Score
from memtrial.results.metrics import Decision

_LARGEST_ROUND = 256  # draws


class Span(NamedTuple):
    """The least and the most that a score can be. They differ where a question failed."""

    low: float = 0.0
    high: float = 1.0


Scores = Mapping[str, Span | None]


def span_of(verdicts: Sequence[Score]) -> Span | None:
    """Return None for a question that is not measured, and so is no part of the score."""
    if any(verdict.status == NOT_MEASURED for verdict in verdicts):
        return None
    known = [verdict.score or 0.0 for verdict in verdicts if verdict.status == OK]
    total, count = math.fsum(known), len(verdicts)
    return Span(total / count, (total + count - len(known)) / count) if count else Span()


class Race:
    """A draw is the ids of the questions that are judged together: for most judges, one.

    A failed question counts against whichever decision is being tested, so it can delay one and never cause it.
    One that either run does not measure counts for neither.
    """

    def __init__(self, draws: Iterable[Sequence[str]], rival: Scores, weights: Mapping[str, float], seed: str) -> None:
        self._draws = sorted(draws, key=lambda draw: sha256_of_text(f"{seed} race {draw[0]}"))
        self._rival, self._weights = rival, weights
        self._scale = max(math.fsum(weights[id] for id in draw) for draw in self._draws)
        self._limits = [self._gaps(draw, dict.fromkeys(draw, Span())) for draw in self._draws]
        self._ahead = Evidence(len(self._draws), math.fsum(limit.low for limit in self._limits))
        self._behind = Evidence(len(self._draws), -math.fsum(limit.high for limit in self._limits))
        self._drawn = 0

    @property
    def decision(self) -> Decision | None:
        ahead, behind, ended = self._ahead, self._behind, self._drawn == len(self._draws)
        if ahead.certain or behind.certain:
            return "ahead" if ahead.certain else "behind"
        if ended:
            return "tied" if min(ahead.total, behind.total) >= -TOLERANCE else None
        return "ahead" if ahead.settled else "behind" if behind.settled else None

    def next_round(self) -> list[Sequence[str]]:
        """Return the draws up to the first at which the race could stop, so that nothing is bought past the stop.

        The first round is one draw, which finds a broken judge before more is spent.
        """
        ahead, behind, end = self._ahead, self._behind, self._drawn
        last = min(len(self._draws), end + _LARGEST_ROUND) if end else 1
        while end < last and not (ahead.settled or behind.settled):
            low, high = self._limits[end]
            ahead, behind, end = ahead.after(high, low), behind.after(-low, -high), end + 1
        return self._draws[self._drawn : end]

    def record(self, draws: Sequence[Sequence[str]], scores: Scores) -> None:
        for draw in draws:
            gaps, limits = self._gaps(draw, scores), self._limits[self._drawn]
            self._ahead = self._ahead.after(gaps.low, limits.low)
            self._behind = self._behind.after(-gaps.high, -limits.high)
            self._drawn += 1

    def _gaps(self, draw: Sequence[str], scores: Scores) -> Span:
        """Return what a draw adds to the difference between the runs, on a scale from -1 to 1."""
        pairs = [(self._weights[id], a, b) for id in draw if (a := scores[id]) and (b := self._rival[id])]
        low = math.fsum(weight * (ours.low - theirs.high) for weight, ours, theirs in pairs)
        high = math.fsum(weight * (ours.high - theirs.low) for weight, ours, theirs in pairs)
        return Span(low / self._scale, high / self._scale)
