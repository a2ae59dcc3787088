"""PersonaMem's rule, with no LLM: the reply names the right option, and no other."""

import re

from memtrial.judges.base import Judge
from memtrial.llm.messages import Ask, Outcome
from memtrial.records import OK, Answer

_MARKER = "<final_answer>"


class PersonaMemJudge(Judge):
    id = "memtrial.judges.personamem.PersonaMemJudge"

    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        """Pass a reply if its letters after the last marker, or else in all of it, are just the gold."""
        said, golds = answer.answer or "", [{gold.lower().strip("() ")} for gold in answer.golds]
        return Outcome(OK, float(any(_letters(text) in golds for text in (said.rpartition(_MARKER)[2], said))))


def _letters(text: str) -> set[str]:
    return set(re.findall(r"\(([a-d])\)", text.lower()) or re.findall(r"\b([a-d])\b", text.lower()))
