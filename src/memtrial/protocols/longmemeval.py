"""LongMemEval's rules: what its ids say, and which variant stands for the others."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from memtrial.io.files import read_yaml
from memtrial.io.paths import BUNDLED_CONF
from memtrial.protocols.base import Benchmark, Scope
from memtrial.records import Answer


def is_abstention(question_id: str) -> bool:
    """Tell whether the right answer to a question is that the history does not say."""
    return "_abs" in question_id


class LongMemEvalRules(Benchmark):
    name, title, target = "longmemeval", "LongMemEval", "memtrial.datasets.longmemeval.LongMemEval"
    auto_detected = True
    categories = (
        *("single-session-user", "single-session-assistant", "single-session-preference"),
        *("multi-session", "temporal-reasoning", "knowledge-update"),
    )

    def variant_of(self, dataset: Mapping[str, Any]) -> str | None:
        return dataset.get("variant") or _variants_by_hash().get(dataset.get("sha256", ""))

    def labelled(self, answer: Answer) -> Answer:
        return replace(answer, grading={"abstention": True}) if is_abstention(answer.id) else answer

    def scope(self, shown: Mapping[str, Any], categories: Collection[str], has_path: bool) -> Scope:
        # The smallest variant has the same ids, questions and golds as the rest.
        return Scope() if has_path else Scope({"variant": "oracle"}, stand_in="variant")


@cache
def _variants_by_hash() -> dict[str, str]:
    """Return the name of each pinned file. A run does not record the default."""
    return {
        pin["sha256"]: name for name, pin in read_yaml(BUNDLED_CONF / "dataset/longmemeval.yaml")["upstream"].items()
    }
