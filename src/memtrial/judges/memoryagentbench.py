"""MemoryAgentBench's own scoring: string matches, Recall@5, and an LLM for two of the subtasks."""

import asyncio
import json
import re
from collections.abc import Set
from functools import cached_property

from pydantic import Field

from memtrial.analysis.overlap import f1_of
from memtrial.io.text import squad_normalized
from memtrial.judges.base import combined, question_to
from memtrial.judges.longmemeval import LongMemEvalJudge
from memtrial.judges.verdicts import last_number
from memtrial.llm.messages import Ask, Outcome, Reply
from memtrial.pins import Pin
from memtrial.prompts import Template
from memtrial.protocols.memoryagentbench import movie_titles, without_asides
from memtrial.records import OK, Answer


class MemoryAgentBenchJudge(LongMemEvalJudge):
    id = "memtrial.judges.memoryagentbench.MemoryAgentBenchJudge"

    fluency_prompt: Template
    recall_prompt: Template
    precision_prompt: Template
    titles: Pin = Field(exclude=True)

    def check_for(self, categories: Set[str]) -> None:
        if "LME(S*)" in categories:
            super().check_for(categories)
        if "Summ." in categories:
            self.fluency_prompt.require("text")
            self.recall_prompt.require("keypoints", "summary")
            self.precision_prompt.require("expert_summary", "summary")
        if "MovieRec" in categories:
            self.titles.locate()

    def calls_llm(self, category: str) -> bool:
        return category in ("LME(S*)", "Summ.")

    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        said, subtask = answer.answer or "", answer.category
        if subtask == "LME(S*)":
            return await super().score(answer, repeat, ask)
        if subtask == "Summ.":
            return await self._summary_f1(answer, repeat, ask)
        if subtask == "MovieRec":
            named = [self._nearest_title(line) for line in _recommendations(said)[:5]]
            return Outcome(OK, sum(gold in named for gold in answer.golds) / len(answer.golds))
        readings = [_stated_answer(said)] if subtask in ("MCC", "EventQA") else [said, _stated_answer(said)]
        if subtask == "DetQA":
            readings += _answer_field(said)
        pairs = [(squad_normalized(gold), squad_normalized(text)) for gold in answer.golds for text in readings]
        exact = subtask in ("MCC", "DetQA")
        return Outcome(OK, float(any(gold == text if exact else gold in text for gold, text in pairs)))

    async def _summary_f1(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        """Return the F1 of key points recalled and sentences supported; 0 if the text is not fluent."""
        if not (keypoints := answer.grading.get("keypoints")):
            return Outcome("no_keypoints")
        summary = (answer.answer or "").strip()
        listed = "\n".join(f"{number}. {point}" for number, point in enumerate(keypoints, 1))
        marks = await asyncio.gather(
            ask(question_to(self.fluency_prompt, repeat, text=summary), lambda reply: _ratio(reply, "fluency", 1)),
            ask(
                question_to(self.recall_prompt, repeat, keypoints=listed, summary=summary),
                lambda reply: _ratio(reply, "recall", len(keypoints)),
            ),
            ask(
                question_to(self.precision_prompt, repeat, expert_summary=answer.golds[0], summary=summary),
                lambda reply: _ratio(reply, "precision", last_number(reply, "sentence_count")),
            ),
        )
        return combined(marks, lambda found: _fluent_f1(*found))

    def _nearest_title(self, written: str) -> str:
        from rapidfuzz import distance, process

        nearest = process.extractOne(written, self._titles, scorer=distance.Levenshtein.distance, processor=str.lower)
        return str(nearest[0])

    @cached_property
    def _titles(self) -> list[str]:
        return sorted(set(movie_titles(self.titles).values()))


def _stated_answer(text: str) -> str:
    """Return the rest of the line after "Answer:", or else the first line."""
    found = re.search("answer:(.*)", text, re.I)
    return re.sub("^answer:", "", (found[1] if found else text.partition("\n")[0]).strip(), flags=re.I).strip()


def _answer_field(text: str) -> list[str]:
    """The last "answer" of a JSON reply. The rest is not parsed, as the example that DetQA gives is not valid JSON."""
    values = re.findall(r'"answer"\s*:\s*("(?:[^"\\]|\\.)*")', text, re.I)
    try:
        return [json.loads(value, strict=False) for value in values[-1:]]
    except ValueError:  # an escape that JSON lacks
        return values[-1:]


def _recommendations(text: str) -> list[str]:
    listed = text.partition("1.")[2] if "1." in text else text.replace(",", "\n")
    numbering = r"^\d+[.)、]?\s*[-\N{EM DASH}\N{EN DASH}]?\s*"
    return [re.sub(numbering, "", without_asides(line)) for line in listed.split("\n")]


def _ratio(reply: Reply, key: str, total: float | None) -> float | None:
    count = last_number(reply, key)
    if count is None or total is None or not 0 <= count <= total < float("inf"):
        return None
    return count / total if total else 0.0


def _fluent_f1(fluency: float, recall: float, precision: float) -> float:
    return fluency * f1_of(precision, recall)
