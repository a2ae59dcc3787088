"""A reader with no LLM: it quotes the lines of the context that best match the question."""

import math
from collections import defaultdict
from functools import lru_cache

from memtrial.io.text import keywords
from memtrial.llm.messages import Ask, Outcome
from memtrial.models.base import Model
from memtrial.parts import Count
from memtrial.prompts import Prompt
from memtrial.protocols.probes import HOW_TO_DECLINE
from memtrial.records import OK


class Extractive(Model):
    id = "memtrial.models.extractive.Extractive"

    lines: Count = 2

    async def answer(self, question: str, context: str, prompt: Prompt, ask: Ask) -> Outcome[str]:
        """Quote the best line, then the best for the words that it left out, and so on."""
        lines, lines_by_word = _index(context)
        wanted = {word for word in keywords(question.removesuffix(HOW_TO_DECLINE)) if word in lines_by_word}
        quoted: list[str] = []
        while wanted and len(quoted) < self.lines:
            weights = defaultdict(list)
            for word in wanted:
                for number in lines_by_word[word]:
                    # A square root, unlike a logarithm, is rounded alike on every machine.
                    weights[number].append(1 / math.sqrt(len(lines_by_word[word])))
            # Of equal lines the last wins, since it may be an update.
            _, best = max((math.fsum(found), number) for number, found in weights.items())
            quoted.append(lines[best])
            wanted -= set(keywords(lines[best]))
        return Outcome(OK, "\n".join(quoted) or "Unknown")


@lru_cache(maxsize=1)
def _index(context: str) -> tuple[list[str], dict[str, list[int]]]:
    lines, lines_by_word = context.split("\n"), defaultdict(list)
    for number, line in enumerate(lines):
        for word in set(keywords(line)):
            lines_by_word[word].append(number)
    return lines, dict(lines_by_word)
