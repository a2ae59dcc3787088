"""Finds the turns that a memory came from, where its system does not say. It needs no model."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from memtrial.analysis.quotes import Quotes, is_mostly
from memtrial.io.text import keywords, stemmer
from memtrial.records import Turn

# These were chosen on LoCoMo's first five conversations. benchmarks/matcher.py measures them on the other five.
# The credit that a turn gets for a word, by how many turns earlier the word was said. A question precedes its answer.
_CREDIT = {**dict.fromkeys(range(-4, 7), 0.3), -1: 0.5, 1: 0.8, 0: 1.0}
_PAIR_BONUS = 2  # for two words in a row
_LENGTH_PENALTY = 0.08  # an exponent
_OTHER_SPEAKER = 0.3  # the credit for a turn that the first person named did not say
_NEAR_TIE = 0.87
_LEAST_SHARE = 0.15  # of a sentence's weight, below which it has no source
_SENTENCE_END = re.compile(r"(?<=[^\W_]{3}[.!?])\s+|\n|(?<=。)")


class Match(NamedTuple):
    turn_ids: frozenset[str]
    estimated: bool  # False for a text that quotes its turns in full


class TurnMatcher:
    """Matches texts to the turns of one episode, by the rare words that they share."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        import numpy

        self._turns, self._quotes = turns, Quotes(turns)
        speakers = [set(_stems(turn.speaker)) for turn in turns]
        self._names = set[str]().union(*speakers)
        self._said_by = cache(lambda name: numpy.array([1 if name in each else _OTHER_SPEAKER for each in speakers]))
        turns_with: dict[str | tuple[str, str], list[int]] = defaultdict(list)  # by word, or pair of words
        discounts = []
        for index, turn in enumerate(turns):
            stems = _stems(turn.text)
            for term in (set(stems) - self._names) | set(pairwise(stems)):
                turns_with[term].append(index)
            discounts.append((1 + len(set(stems))) ** -_LENGTH_PENALTY)
        self._turns_with = cache(lambda term: numpy.array(turns_with.get(term, []), int))
        self._discounts, self._credits = numpy.array(discounts), cache(self._credit)
        self.match: Callable[[str], Match] = cache(self._match)

    def _match(self, text: str) -> Match:
        quoted = self._quotes.within(text)
        found = {turn.id for turn in quoted}
        # What surrounds a quote is a date or a name, unless there is much of it.
        if not text or is_mostly(text, quoted) or len(quoted) > text.count("\n"):
            return Match(frozenset(found), estimated=False)
        for sentence in _SENTENCE_END.split(text):  # a product may merge several facts into one memory
            found.update(self._sources(sentence))
        return Match(frozenset(found), estimated=True)

    def _credit(self, stem: str) -> tuple[float, Any, Any]:
        """Return a word's weight, the turns at or near which it was said, and what each of those gains from it."""
        import numpy

        at, size = self._turns_with(stem), len(self._turns)
        near, credit = at[:, None] + numpy.array(list(_CREDIT)), numpy.zeros(size)
        inside = (near >= 0) & (near < size)
        numpy.maximum.at(credit, near[inside], numpy.broadcast_to(list(_CREDIT.values()), near.shape)[inside])
        weight, gaining = math.log(1 + size / max(1, len(at))), numpy.flatnonzero(credit)
        return weight, gaining, weight * credit[gaining]

    def _sources(self, sentence: str) -> list[str]:
        import numpy

        stems, size = _stems(sentence), len(self._turns)
        scores, shares_a_word, whole = numpy.zeros(size), numpy.zeros(size, bool), 0.0
        for stem in sorted(set(stems) - self._names):
            weight, near, gains = self._credits(stem)
            scores[near] += gains
            shares_a_word[self._turns_with(stem)] = True
            whole += weight
        for pair in sorted(set(pairwise(stems))):
            scores[self._turns_with(pair)] += _PAIR_BONUS
        scores = scores[at := numpy.flatnonzero(shares_a_word)]
        if not scores.any() or scores.max() < _LEAST_SHARE * whole:
            return []
        scores = (scores * self._discounts[at]).round(9)  # so that machines agree
        if subject := next((stem for stem in stems if stem in self._names), None):
            scores *= self._said_by(subject)[at]
        return [self._turns[int(index)].id for index in at[scores >= _NEAR_TIE * scores.max()]]


def _stems(text: str) -> list[str]:
    return list(map(stemmer(), keywords(text)))
