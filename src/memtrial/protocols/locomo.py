"""LoCoMo's rules: its ids and category numbers, the category that it leaves out, and its corrected answer key."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from memtrial.io.files import read_text, read_yaml
from memtrial.io.paths import conf_file
from memtrial.io.text import normalized
from memtrial.pins import Pin
from memtrial.protocols.base import AnswerKey, Benchmark
from memtrial.records import Answer

# Its files, and the result files that descend from them, give categories as these numbers.
CATEGORIES = {"1": "multi-hop", "2": "temporal", "3": "open-domain", "4": "single-hop", "5": "adversarial"}
_GOLD_IS_SOUND = "WRONG_CITATION"


def category_numbers(names: Collection[str]) -> dict[str, str]:
    """Return how LoCoMo's result files write each category. A name stays where its number is another category."""
    numbers = {name: number for number, name in CATEGORIES.items() if number not in names}
    return {name: numbers.get(name, name) for name in names}


def episode_id(conversation: int | str) -> str:
    return f"locomo_{conversation}"


def question_id(conversation: int | str, question: int | str) -> str:
    """Return the id that the published result files give a question. Both numbers count from 0."""
    return f"{episode_id(conversation)}_qa{question}"


def episode_of(id: str) -> str | None:
    """Return the episode that a question's id names, or None if the id has another format."""
    return found[1] if (found := re.fullmatch(r"(locomo_\d+)_qa\d+", id)) else None


def named_pin(name: str) -> Pin:
    return Pin.model_validate(read_yaml(conf_file(f"pin/{name}.yaml")))


class AuditedKey(AnswerKey):
    source = "dial481/locomo-audit"  # CC BY-NC 4.0

    @property
    def pin(self) -> Pin:
        return named_pin("locomo-errors")

    def corrections(self, answers: Sequence[Answer]) -> dict[str, str]:
        # By text and gold, since a subset or an imported file numbers its episodes and questions in its own way.
        faults = {
            (normalized(fault["question"]), normalized(str(fault["golden_answer"]))): str(fault["correct_answer"])
            for fault in json.loads(read_text(self.pin.locate()))
            if fault["error_type"] != _GOLD_IS_SOUND
        }
        found = {}
        for answer in answers:
            for gold in answer.golds:
                if (key := (normalized(answer.question), normalized(gold))) in faults:
                    found[answer.id] = faults[key]
        return found


class LocomoRules(Benchmark):
    name, title, target = "locomo", "LoCoMo", "memtrial.datasets.locomo.Locomo"
    categories = tuple(name for name in CATEGORIES.values() if name != "adversarial")
    answer_key = AuditedKey()
    left_out, left_out_title = "adversarial", "category 5"
    with_left_out: ClassVar[dict[str, Any]] = {"adversarial": "true"}
    auto_detected = True

    def leaves_out(self, category: str) -> bool:
        return bool(re.search(r"adversarial|^\W*(c|cat|category|type)?[\W_]*0?5(\.0+)?(?![\d.])", category, re.I))

    def labelled(self, answer: Answer) -> Answer:
        return replace(answer, category=CATEGORIES.get(answer.category, answer.category.lower()))
