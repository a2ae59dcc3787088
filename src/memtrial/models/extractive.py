"""A reader with no LLM: it quotes the lines of the context that best match the question."""

import math
from collections import Counter
from functools import lru_cache

from memtrial.llm.messages import Ask, Outcome
from memtrial.models.base import Model
from memtrial.parts import Count
from memtrial.prompts import Prompt
from memtrial.records import OK
from memtrial.text import keywords


class Extractive(Model):
    lines: Count = 2

    async def answer(self, question: str, context: str, prompt: Prompt, ask: Ask) -> Outcome[str]:
        """Quote the best line, then the best for the words that it left out, and so on."""
        lines, weights = _index(context)
        wanted = set(keywords(question))
        quoted: list[str] = []
        while lines and len(quoted) < self.lines:
            # Of equal lines the last wins, since it may be an update.
            line, words = max(reversed(lines), key=lambda line: math.fsum(weights[w] for w in line[1] & wanted))
            if not words & wanted:
                break
            quoted.append(line)
            wanted -= words
        return Outcome(OK, "\n".join(quoted) or "Unknown")


@lru_cache(maxsize=1)
def _index(context: str) -> tuple[list[tuple[str, frozenset[str]]], dict[str, float]]:
    lines = [(line, frozenset(keywords(line))) for line in context.split("\n")]
    frequency = Counter(word for _, words in lines for word in words)
    # A square root, unlike a logarithm, is rounded alike on every machine.
    return lines, {word: 1 / math.sqrt(count) for word, count in frequency.items()}
