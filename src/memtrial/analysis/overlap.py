"""Token F1, as SQuAD defines it."""

from collections import Counter
from collections.abc import Iterable

from memtrial.text import normalized, words


def token_f1(answer: str, golds: Iterable[str]) -> float:
    return max(_f1(answer, gold) for gold in golds)


def _f1(answer: str, gold: str) -> float:
    split = normalized if normalized(gold) else words if words(gold) else str.split
    said, wanted = Counter(split(answer)), Counter(split(gold))
    shared = (said & wanted).total()
    return 2 * shared / (said.total() + wanted.total()) if shared else 0.0
