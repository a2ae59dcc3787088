"""Finds the turns that a retrieved text came from, by what it quotes and by the sources that it names."""

from collections import defaultdict
from collections.abc import Sequence

from memtrial.records import Turn

_OPENING = 16  # characters by which a turn is looked up, so that a search does not grow with the history


class Quotes:
    """The turns of one history, indexed by their text."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._ids = {turn.id for turn in turns}
        self._by_text: dict[str, list[Turn]] = defaultdict(list)
        for turn in turns:
            self._by_text[turn.text.strip()].append(turn)
        self._short = [text for text in self._by_text if 0 < len(text) < _OPENING]
        self._lengths: dict[str, set[int]] = defaultdict(set)  # of the longer texts, by their opening
        for text in (text for text in self._by_text if len(text) >= _OPENING):
            self._lengths[text[:_OPENING]].add(len(text))

    def within(self, text: str) -> list[Turn]:
        """Return the turns that a text holds word for word."""
        starts = range(len(text) - _OPENING + 1)
        spans = (text[at : at + size] for at in starts for size in self._lengths.get(text[at : at + _OPENING], ()))
        found = {*(span for span in spans if span in self._by_text), *(short for short in self._short if short in text)}
        return [turn for quote in sorted(found) for turn in self._by_text[quote]]

    def sources(self, text: str, named: Sequence[str]) -> tuple[str, ...] | None:
        """Return the turns that a text came from, given the sources that its system `named`. None if they say nothing.

        A system may name none, or ids of its own, which can look like those of other turns. Then a quote decides.
        """
        quoted = self.within(text)
        if is_mostly(text, quoted) and not any(turn.id in named for turn in quoted):
            return tuple(turn.id for turn in quoted)
        return tuple(named) if not self._ids.isdisjoint(named) else None


def is_mostly(text: str, quoted: Sequence[Turn]) -> bool:
    """Tell whether quotes make up at least half of a text."""
    return bool(quoted) and 2 * sum(map(len, {turn.text for turn in quoted})) >= len(text)
