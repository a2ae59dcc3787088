"""LongMemEval's judge: yes or no, under a prompt for each type of question."""

from collections.abc import Set
from typing import Literal, get_args

from pydantic import field_validator

from memtrial.judges.base import LlmJudge, question_to
from memtrial.judges.verdicts import read_yes_or_no
from memtrial.llm.messages import Ask, Outcome
from memtrial.prompts import Template
from memtrial.records import Answer

Kind = Literal["general", "temporal", "update", "preference", "abstention"]
_KINDS: dict[str, Kind] = {
    "temporal-reasoning": "temporal",
    "knowledge-update": "update",
    "single-session-preference": "preference",
}


class LongMemEvalJudge(LlmJudge):
    id = "memtrial.judges.longmemeval.LongMemEvalJudge"

    prompts: dict[Kind, Template]

    @field_validator("prompts")
    @classmethod
    def _one_of_each(cls, prompts: dict[Kind, Template]) -> dict[Kind, Template]:
        if missing := [kind for kind in get_args(Kind) if kind not in prompts]:
            raise ValueError(f"lacks {', '.join(missing)}")
        return prompts

    def check_for(self, categories: Set[str]) -> None:
        for prompt in self.prompts.values():
            prompt.require("question", "gold", "answer")

    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        question_type = answer.grading.get("type", answer.category)
        kind = "abstention" if answer.grading.get("abstention") else _KINDS.get(question_type, "general")
        values = {"question": answer.question, "gold": " OR ".join(answer.golds), "answer": answer.answer or ""}
        return await ask(question_to(self.prompts[kind], repeat, **values), read_yes_or_no)
