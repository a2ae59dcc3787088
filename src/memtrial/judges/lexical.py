"""A judge with no LLM: does a normalized gold occur in the answer, as whole words?"""

from memtrial.analysis.lexical import contains_gold
from memtrial.judges.base import Judge
from memtrial.llm.messages import Ask, Outcome
from memtrial.records import OK, Answer


class Lexical(Judge):
    id = "memtrial.judges.lexical.Lexical"

    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        return Outcome(OK, float(contains_gold(answer)))
