"""BEAM's judge: a mark for each item of a rubric, and a rank correlation for the order of events."""

import asyncio
import math
import statistics
from collections.abc import Set

from memtrial.judges.base import LlmJudge, combined, question_to
from memtrial.judges.verdicts import last_number, read_yes_or_no
from memtrial.llm.messages import Ask, Message, Outcome, Reply, Request
from memtrial.prompts import Template
from memtrial.records import OK, Answer

_ORDERING = "event_ordering"


class BeamJudge(LlmJudge):
    id = "memtrial.judges.beam.BeamJudge"
    typical_reply_tokens = 80

    # The authors' code has both off: it truncates 0.5 to 0, and never fills in the prompt's <question>.
    half_credit: bool = False
    show_question: bool = False
    rubric_prompt: Template
    same_event_system_prompt: Template
    same_event_prompt: Template

    def check_for(self, categories: Set[str]) -> None:
        self.rubric_prompt.require("rubric_item", "llm_response")
        if _ORDERING in categories:
            self.same_event_system_prompt.require()
            self.same_event_prompt.require("first_paragraph", "second_paragraph")

    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        rubric: list[str] = answer.grading.get("rubric") or [" OR ".join(answer.golds)]
        said = answer.answer or ""
        if answer.category == _ORDERING:
            return await self._order(rubric, said.split("\n"), repeat, ask)
        values = {"llm_response": said} | ({"question": answer.question} if self.show_question else {})
        requests = [question_to(self.rubric_prompt, repeat, rubric_item=item, **values) for item in rubric]
        marks = await asyncio.gather(*(ask(request, _read_mark) for request in requests))
        return combined(marks, lambda found: statistics.fmean(m if self.half_credit else int(m) for m in found))

    async def _order(self, events: list[str], lines: list[str], repeat: int, ask: Ask) -> Outcome[float]:
        """Score the order of events. Each line stands for the first unclaimed event that the judge finds it to be."""
        unclaimed, told, reply = list(events), [], None
        system = Message("system", (self.same_event_system_prompt.text,))
        for line in lines:
            told.append(line)
            for event in unclaimed if line.strip() else ():
                pair = Message("user", self.same_event_prompt.fill(first_paragraph=event, second_paragraph=line))
                same = await ask(Request((system, pair), repeat), read_yes_or_no)
                if same.status != OK:
                    return same
                reply = same.reply
                if same.value:
                    told[-1] = event
                    unclaimed.remove(event)
                    break
        return Outcome(OK, order_score(events, told), reply)


def order_score(events: list[str], told: list[str]) -> float:
    """Return Kendall's tau-b, scaled to run from 0 to 1. What a list lacks ties for its last place."""
    from scipy.stats import kendalltau

    everything = list(dict.fromkeys(events + told))
    if len(everything) == 1:
        return 1.0
    places = [{item: place for place, item in enumerate(items, 1)} for items in (events, told)]
    tau = kendalltau(*([place.get(item, len(everything) + 1) for item in everything] for place in places)).statistic
    return 0.0 if math.isnan(tau) else round((float(tau) + 1) / 2, 12)


def _read_mark(reply: Reply) -> float | None:
    mark = last_number(reply, "score")
    return mark if mark in (0, 0.5, 1) else None
