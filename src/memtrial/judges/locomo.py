"""The LLM judge of the published LoCoMo protocol: CORRECT or WRONG, several times over."""

import re
from typing import Any

from pydantic import Field

from memtrial.judges.base import Judge
from memtrial.llm.endpoint import ChatOptions, Endpoint
from memtrial.llm.messages import Ask, Message, Outcome, Reply, Request
from memtrial.llm.provider import Provider
from memtrial.parts import Count
from memtrial.prompts import Template
from memtrial.records import Answer

_TYPICAL_REPLY_TOKENS = 10
_LABELS = {"correct": 1.0, "wrong": 0.0, "incorrect": 0.0}
_JSON_LABEL = re.compile(r"""[{,]\s*["']label["']\s*:\s*["']([^"']*)["'](?=\s*[,}])""", re.I)


class LocomoJudge(ChatOptions, Judge):
    model: str = Field(min_length=1)
    repeats: Count = Field(3, le=100)
    provider: Provider | None = Field(None, exclude=True)
    system_prompt: Template
    user_prompt: Template

    @property
    def verdicts_per_answer(self) -> int:
        return self.repeats

    def endpoint(self, provider: Provider) -> Endpoint:
        return Endpoint("judge", self.provider or provider, self.model, self, _TYPICAL_REPLY_TOKENS)

    def check(self) -> None:
        self.system_prompt.require()
        self.user_prompt.require("question", "golden_answer", "generated_answer")

    def record(self) -> dict[str, Any]:
        return {
            **super().record(),
            "system_prompt": self.system_prompt.fingerprint(),
            "user_prompt": self.user_prompt.fingerprint(),
        }

    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        question = self.user_prompt.fill(
            question=answer.question,
            golden_answer=" OR ".join(answer.golds),
            generated_answer=answer.answer or "",
        )
        messages = (Message("system", (self.system_prompt.text,)), Message("user", question))
        return await ask(Request(messages, repeat), read_verdict)


def read_verdict(reply: Reply) -> float | None:
    """A JSON label, or a reply that is the label alone. Prose, or two labels at odds, is no verdict."""
    text = reply.visible_text
    labels = _JSON_LABEL.findall(text) or [text.strip("*`\"'. \n")]
    verdicts = {_LABELS.get(label.strip().lower()) for label in labels}
    return verdicts.pop() if len(verdicts) == 1 else None
