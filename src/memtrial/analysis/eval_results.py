"""Writes eval_results.json, the LoCoMo community's format. Key order and arithmetic are part of its bytes."""

import json
import statistics
from collections import defaultdict
from pathlib import Path
from typing import Any

from memtrial.errors import UsageError
from memtrial.io.files import write_text
from memtrial.protocols.locomo import category_numbers
from memtrial.results.config import RunConfig
from memtrial.results.metrics import Metrics
from memtrial.results.run_folder import RunFolder


def why_not(run: RunFolder) -> str | None:
    """Return the reason why a run cannot be written in this format, or None if it can."""
    if run.metrics.stopped_early:
        return "a race stopped the run early, and this format has no way to say so"
    if not run.metrics.complete:
        return "the run is incomplete, and this format has no way to mark a failure"
    if run.metrics.not_measured:
        return "some questions are not measured, and this format has no way to mark that"
    return "the verdicts are not yes or no" if run.metrics.majority_vote is None else None


def export(run: RunFolder, file: Path) -> None:
    if reason := why_not(run):
        raise UsageError(f"Cannot write {run.path} as eval_results.json: {reason}. Use --format csv.")
    metrics = run.metrics
    document = {
        "total_questions": metrics.questions,
        "correct": round((metrics.majority_vote or 0) * metrics.questions),
        "accuracy": statistics.mean(metrics.repeat_scores),
        "detailed_results": _rows_by_user(run),
        "metadata": _metadata(run.config, metrics),
    }
    write_text(file, json.dumps(document, indent=2, ensure_ascii=False))


def _rows_by_user(run: RunFolder) -> dict[str, list[dict[str, Any]]]:
    judgments: dict[str, dict[str, bool]] = defaultdict(dict)
    for score in run.scores:
        judgments[score.id][f"judgment_{score.repeat + 1}"] = bool(score.score)
    users, numbers = defaultdict(list), category_numbers(run.metrics.by_category)
    for answer in run.answers:
        name, _, number = answer.episode.rpartition("_")
        users[f"{name}_exp_user_{number}" if name else f"{number}_exp_user_0"].append(
            {
                "question_id": answer.id,
                "question": answer.question,
                "golden_answer": next(iter(answer.golds), None),
                "generated_answer": answer.answer,
                "llm_judgments": judgments[answer.id],
                "category": numbers[answer.category],
            }
        )
    return users


def _metadata(config: RunConfig, metrics: Metrics) -> dict[str, Any]:
    prompt, lengths, numbers = config.prompt, metrics.lengths, category_numbers(metrics.by_category)
    return {
        "answer_model": (config.model or config.system).name,
        "judge_model": config.judge.model or config.judge.name,
        "num_runs": len(metrics.repeat_scores),
        "mean_accuracy": statistics.mean(metrics.repeat_scores),
        "std_accuracy": metrics.repeat_deviation,
        "run_scores": metrics.repeat_scores,
        "category_accuracies": {
            numbers[name]: {
                "mean": statistics.mean(category.repeat_scores),
                "std": category.repeat_deviation,
                "individual_runs": category.repeat_scores,
                "total": category.questions,
            }
            for name, category in metrics.by_category.items()
        },
        "majority_vote_accuracy": metrics.majority_vote,
        "answer_prompt": prompt.key.rpartition(".")[2] if prompt and prompt.key else config.name_of("prompt"),
        # The format writes 0 for a count that the provider did not give.
        "total_prompt_tokens": lengths.total_prompt_tokens or 0,
        "total_completion_tokens": lengths.total_completion_tokens or 0,
        "mean_prompt_tokens": lengths.mean_prompt_tokens or 0,
        "mean_completion_tokens": lengths.mean_completion_tokens or 0,
        "mean_context_words": lengths.mean_context_words,
        "mean_answer_words": lengths.mean_answer_words,
        "median_answer_words": lengths.median_answer_words,
        "base_url": config.provider.base_url if config.provider else None,
    }
