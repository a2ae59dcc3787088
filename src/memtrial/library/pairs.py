"""MASBench's three measures, on pairs of answers that a program has in hand. With no `model`, the default judges."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from memtrial.config.compose import Composer
from memtrial.config.overrides import from_mapping
from memtrial.errors import IncompleteError, UsageError
from memtrial.io.paths import load_environment
from memtrial.llm.money import Budget
from memtrial.pins import Pin
from memtrial.pipeline.jobs import Resources
from memtrial.pipeline.judge import score_answers
from memtrial.protocols.memoryagentbench import movie_titles
from memtrial.records import OK, Answer

Pairs = Sequence[Mapping[str, Any]]  # each {"system": […], "gold": […]}


def evaluate_exact_match(answers_pairs: Pairs, model: str | None = None, batch_size: int = 10) -> list[float]:
    """Return, for each pair, 1 if the system's answer means the same as a gold, else 0."""
    return _evaluate(answers_pairs, "match", model, batch_size)


def evaluate_summary_match(answers_pairs: Pairs, model: str | None = None, batch_size: int = 10) -> list[float]:
    """Return, for each pair, the F1 of the system's facts against the gold facts."""
    return _evaluate(answers_pairs, "facts", model, batch_size)


def evaluate_recall_at_5(
    answers_pairs: Pairs, model: str | None = None, entity_mapping: Mapping[str, Any] | None = None
) -> list[float]:
    """Return, for each pair, the share of the gold films among the system's first five.

    Ids become titles by `entity_mapping["id_to_title"]`, or else by the benchmark's own table.
    """
    load_environment()
    golds = [[gold.strip() for gold in _texts(pair, "gold")] for pair in answers_pairs]
    titles = entity_mapping["id_to_title"] if entity_mapping else {}
    if not entity_mapping and any(gold.isdigit() for row in golds for gold in row):
        titles = movie_titles(Pin(**Composer().resolved(["dataset=memoryagentbench"])["dataset"]["titles"]))
    pairs = [
        {"system": _texts(pair, "system")[:5], "gold": [titles.get(gold, gold) for gold in row]}
        for pair, row in zip(answers_pairs, golds, strict=True)
    ]
    return _evaluate(pairs, "recall", model, batch_size=10)


def _evaluate(pairs: Pairs, measure: str, model: str | None, batch_size: int) -> list[float]:
    """Score the pairs, or raise IncompleteError if a call failed. An empty answer is a 0, and costs no call."""
    load_environment()
    options = {"batch_size": batch_size, "fact_batch_size": batch_size} | ({"model": model} if model else {})
    run = Composer().run(from_mapping({"judge": "masbench", "set": {"judge": options}}))
    answers = []
    for index, pair in enumerate(pairs):
        golds, said = tuple(dict.fromkeys(_texts(pair, "gold"))), _texts(pair, "system")
        if not golds:
            raise UsageError(f"Pair {index} has no gold.")
        if said:
            answer = Answer(
                id=str(index),
                episode="pairs",
                category="pair",
                question=str(pair.get("question", "(not given)")),
                golds=golds,
                answer="\n".join(said),
                status=OK,
                grading={"measure": measure, "facts": said},
            )
            answers.append(answer)
    with closing(Resources(run, Budget())) as resources:
        scores, usage = score_answers(run, answers, resources)
    if failed := [score for score in scores if score.status != OK]:
        raise IncompleteError(
            f"{len(failed)} of {len(pairs)} pairs have no verdict ({usage.stopped or failed[0].status}). "
            "The same call retries just those."
        )
    found = {score.id: score.score or 0.0 for score in scores}
    return [found.get(str(index), 0.0) for index in range(len(pairs))]


def _texts(pair: Mapping[str, Any], key: str) -> list[str]:
    if not isinstance(pair, Mapping) or key not in pair:
        raise UsageError('Each pair should be {"system": […], "gold": […]}.')
    values = pair[key] if isinstance(pair[key], list | tuple) else [pair[key]]
    return [str(value) for value in values if value is not None and str(value).strip()]
