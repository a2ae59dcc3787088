"""MASBench's three measures, in batches: semantic exact match, fact-level F1 and recall@5."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

from memtrial.analysis.overlap import f1_of
from memtrial.judges.base import LlmJudge, question_to
from memtrial.judges.verdicts import json_objects, label_score, read_label
from memtrial.llm.messages import Ask, Outcome, Reply, Request
from memtrial.parts import Count
from memtrial.prompts import Template
from memtrial.records import OK, Answer

Measure = Literal["match", "facts", "recall"]
_MEASURES: dict[str, Measure] = {"MovieRec": "recall", "Summ.": "facts", "FC-SH": "facts", "FC-MH": "facts"}
_SMALLER_MAY_PASS = ("too_long", "filtered", "rejected")


@dataclass(frozen=True)
class _Item:
    """One answer as the judge sees it."""

    measure: Measure
    question: str
    golds: Sequence[str]
    said: Sequence[str]

    def text(self) -> str:
        if self.measure == "match":
            return (
                f"Question: {self.question}\nGold answer: {' OR '.join(self.golds)}\nGenerated answer: {self.said[0]}"
            )
        if self.measure == "recall":
            return f"Gold films:\n{_numbered(self.golds)}\nReply:\n{self.said[0]}"
        return f"Gold facts:\n{_numbered(self.golds)}\nGenerated facts:\n{_numbered(self.said)}"

    def score(self, verdict: dict[str, Any]) -> float | None:
        if self.measure == "match":
            return label_score(verdict.get("label"))
        recall = _share(verdict.get("gold_found"), len(self.golds))
        if self.measure == "recall" or recall is None:
            return recall
        if (precision := _share(verdict.get("generated_supported"), len(self.said))) is None:
            return None
        return f1_of(precision, recall)

    def read(self, reply: Reply) -> float | None:
        if self.measure == "match":
            return read_label(reply)
        verdicts = _verdicts(reply)
        return self.score(verdicts[0]) if len(verdicts) == 1 else None


class MasbenchJudge(LlmJudge):
    id = "memtrial.judges.masbench.MasbenchJudge"
    typical_reply_tokens = 80

    batch_size: Count = 10
    fact_batch_size: Count = 1
    match_prompt: Template
    facts_prompt: Template
    recall_prompt: Template

    def check(self) -> None:
        for prompt in (self.match_prompt, self.facts_prompt, self.recall_prompt):
            prompt.require("items")

    @property
    def largest_batch(self) -> int:
        return math.lcm(self.batch_size, self.fact_batch_size)

    def batches(self, answers: Sequence[Answer]) -> Iterable[Sequence[Answer]]:
        # By position within an episode, so that neither a shard nor a failed answer moves the other batches.
        for (_, measure), same in groupby(answers, lambda answer: (answer.episode, _measure(answer))):
            group, size = list(same), self.fact_batch_size if measure == "facts" else self.batch_size
            yield from (group[start : start + size] for start in range(0, len(group), size))

    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        item = _item(answer)
        return await ask(self._request([item], repeat), item.read)

    async def score_batch(self, answers: Sequence[Answer], repeat: int, ask: Ask) -> list[Outcome[float]]:
        items = list(map(_item, answers))
        if len(items) > 1 and len({item.measure for item in items}) == 1:
            batch = await ask(self._request(items, repeat), lambda reply: _read_batch(items, reply))
            if batch.value:
                return [Outcome(OK, score, batch.reply) for score in batch.value]
            if batch.status not in (OK, *_SMALLER_MAY_PASS):
                return [Outcome(batch.status)] * len(items)
        return await super().score_batch(answers, repeat, ask)

    def _request(self, items: Sequence[_Item], repeat: int) -> Request:
        listed = "\n\n".join(f"Item {number}\n{item.text()}" for number, item in enumerate(items, 1))
        return question_to(getattr(self, f"{items[0].measure}_prompt"), repeat, items=listed)


def _measure(answer: Answer) -> Measure:
    measure: Measure = answer.grading.get("measure") or _MEASURES.get(answer.category, "match")
    return measure


def _item(answer: Answer) -> _Item:
    measure, said = _measure(answer), answer.answer or ""
    if measure != "facts":
        return _Item(measure, answer.question, answer.golds, [said])
    if answer.category == "Summ.":
        return _Item(measure, answer.question, _sentences(answer.golds[0]), _sentences(said))
    facts = answer.grading.get("facts")
    if facts and len(facts) + len(answer.golds) > 2:
        return _Item(measure, answer.question, answer.golds, facts)
    # With one fact a side, F1 is 1 if they match and 0 if not.
    return _Item("match", answer.question, answer.golds, [said])


def _read_batch(items: Sequence[_Item], reply: Reply) -> list[float]:
    """Return every score, or none if the reply is short, reordered or unreadable.

    An empty list is a reading, so the engine keeps the reply and does not ask for the batch again.
    """
    verdicts = _verdicts(reply)
    if [str(verdict.get("item")) for verdict in verdicts] != [str(n) for n in range(1, len(items) + 1)]:
        return []
    scores = [item.score(verdict) for item, verdict in zip(items, verdicts, strict=True)]
    return [] if None in scores else [score for score in scores if score is not None]


def _verdicts(reply: Reply) -> list[dict[str, Any]]:
    objects = json_objects(reply)
    wrapped = list(objects[0].values()) if len(objects) == 1 else []  # as in {"verdicts": […]}
    if len(wrapped) == 1 and isinstance(rows := wrapped[0], list) and rows and all(isinstance(r, dict) for r in rows):
        return rows
    return objects


def _share(numbers: object, total: int) -> float | None:
    if not isinstance(numbers, list) or not all(type(n) is int and 1 <= n <= total for n in numbers):
        return None
    return len(set(numbers)) / total


def _sentences(text: str) -> list[str]:
    return [
        part for part in re.split(r"(?<!\bMr\.)(?<!\bMrs\.)(?<!\bDr\.)(?<=[.!?])\s+|\s*\n\s*", text.strip()) if part
    ]


def _numbered(lines: Sequence[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))
