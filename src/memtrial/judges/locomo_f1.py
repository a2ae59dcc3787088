"""LoCoMo's own measure: stemmed token F1, with a rule for each category. No LLM."""

import statistics

from memtrial.analysis.overlap import overlap_f1
from memtrial.io.text import squad_normalized, stemmer
from memtrial.judges.base import Judge
from memtrial.llm.messages import Ask, Outcome
from memtrial.records import OK, Answer


class LocomoF1(Judge):
    id = "memtrial.judges.locomo_f1.LocomoF1"

    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        said = answer.answer or ""
        return Outcome(OK, max(official_f1(said, gold, answer.category) for gold in answer.golds))


def official_f1(answer: str, gold: str, category: str) -> float:
    if category == "adversarial":
        return float("no information available" in answer.lower() or "not mentioned" in answer.lower())
    if category == "multi-hop":  # a list, each item of which takes its best match
        return statistics.fmean(max(_f1(part, item) for part in answer.split(",")) for item in gold.split(","))
    return _f1(answer, gold.partition(";")[0] if category == "open-domain" else gold)


def _f1(answer: str, gold: str) -> float:
    return overlap_f1(_stems(answer), _stems(gold))


def _stems(text: str) -> list[str]:
    return list(map(stemmer(), squad_normalized(text, "a|an|the|and").split()))
