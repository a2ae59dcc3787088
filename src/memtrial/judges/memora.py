"""Memora's score, FAMA: the share of facts that an answer gives, less a penalty for the outdated ones that it gives."""

import asyncio
from collections.abc import Sequence, Set
from typing import Any

from pydantic import Field

from memtrial.judges.base import LlmJudge, combined
from memtrial.judges.verdicts import json_objects, read_yes_or_no
from memtrial.llm.messages import Ask, Message, Outcome, Reply, Request
from memtrial.parts import is_unset
from memtrial.prompts import Template
from memtrial.records import Answer

_PRESENCE = "memory_presence"
_PUBLISHED_VOTERS = 3


class MemoraJudge(LlmJudge):
    id = "memtrial.judges.memora.MemoraJudge"
    typical_reply_tokens = 40

    also: list[str] = Field(default_factory=list, exclude_if=is_unset)
    system_prompt: Template
    user_prompt: Template

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys([self.model, *self.also]))

    def check_for(self, categories: Set[str]) -> None:
        self.system_prompt.require()
        self.user_prompt.require("generated_answer", "eval_question")

    def record(self) -> dict[str, Any]:
        if len(self.models) >= _PUBLISHED_VOTERS:
            return super().record()
        who = "one model" if len(self.models) == 1 else "two models"
        return super().record() | {
            "caveat": f"{who} judged each check, where Memora's published scores are a vote of three"
        }

    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        default = [_PRESENCE, f"Does the response give this answer: {' OR '.join(answer.golds)}?", "yes"]
        checks: list[list[str]] = answer.grading.get("checks") or [default]
        system, voters = Message("system", (self.system_prompt.text,)), len(self.models)
        prompts = [self.user_prompt.fill(generated_answer=answer.answer or "", eval_question=c[1]) for c in checks]
        requests = [
            Request((system, Message("user", prompt)), repeat, model=model)
            for prompt in prompts
            for model in self.models
        ]

        def by_majority(yes: list[float]) -> float:
            votes = (yes[at : at + voters] for at in range(0, len(yes), voters))
            passed = [2 * each.count(check[2] == "yes") > voters for check, each in zip(checks, votes, strict=True)]
            return fama([check[0] == _PRESENCE for check in checks], passed)

        return combined(await asyncio.gather(*(ask(request, _read_vote) for request in requests)), by_majority)


def fama(is_presence: Sequence[bool], passed: Sequence[bool]) -> float:
    """Return max(0, passed P / P - failed F / (P + F)), for P checks of presence and F of forgetting."""
    present = [each for presence, each in zip(is_presence, passed, strict=True) if presence]
    outdated = passed.count(False) - present.count(False)
    return max(0.0, sum(present) / (len(present) or 1) - outdated / len(passed))


def _read_vote(reply: Reply) -> float | None:
    """Read yes or no, from the JSON that the authors' prompt asks for, or from plain words."""
    if not (objects := json_objects(reply)):
        return None if "{" in reply.visible_text else read_yes_or_no(reply)
    return {"yes": 1.0, "no": 0.0}.get(str(objects[-1].get("answer")).strip().lower())
