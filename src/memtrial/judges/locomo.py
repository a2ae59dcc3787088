"""The LLM judge of the published LoCoMo protocol: CORRECT or WRONG, several times over."""

from memtrial.judges.base import LlmJudge
from memtrial.judges.verdicts import read_label
from memtrial.llm.messages import Ask, Message, Outcome, Request
from memtrial.prompts import Template
from memtrial.records import Answer


class LocomoJudge(LlmJudge):
    id = "memtrial.judges.locomo.LocomoJudge"

    system_prompt: Template
    user_prompt: Template

    def check(self) -> None:
        self.system_prompt.require()
        self.user_prompt.require("question", "golden_answer", "generated_answer")

    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        question = self.user_prompt.fill(
            question=answer.question,
            golden_answer=" OR ".join(answer.golds),
            generated_answer=answer.answer or "",
        )
        messages = (Message("system", (self.system_prompt.text,)), Message("user", question))
        return await ask(Request(messages, repeat), read_label)
