"""Computes a run's metrics from its answers and verdicts."""

import importlib
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from memtrial.analysis.doubts import doubt_counts
from memtrial.analysis.leaks import count_leaks
from memtrial.analysis.overlap import token_f1
from memtrial.analysis.served import served_section
from memtrial.protocols import average_of
from memtrial.records import NOT_MEASURED, OK, Answer, Score
from memtrial.results.comparability import MISSING_ROW
from memtrial.results.config import RunConfig
from memtrial.results.intervals import mean_of_means, mean_with_interval
from memtrial.results.metrics import Bounds, Lengths, Measure, Metrics, Summary

if TYPE_CHECKING:
    import pandas


def load_libraries() -> None:
    """Import ahead of need what this module otherwise imports on first use."""
    for name in ("pandas", "scipy.special"):
        importlib.import_module(name)


def verdicts_by_question(scores: Iterable[Score]) -> dict[str, list[Score]]:
    verdicts = defaultdict(list)
    for score in scores:
        verdicts[score.id].append(score)
    return verdicts


def question_frame(answers: Sequence[Answer], scores: Iterable[Score]) -> "pandas.DataFrame":
    """Return one row per question. A question has a score only if every judge repeat gave one."""
    import pandas

    verdicts = verdicts_by_question(scores)
    rows = []
    for answer, recall in zip(answers, _evidence_recalls(answers), strict=True):
        given = verdicts[answer.id]
        known = [verdict.score for verdict in given if verdict.score is not None]
        unjudged = next((f"judge_{verdict.status}" for verdict in given if verdict.status != OK), OK)
        status = answer.status if answer.status != OK else NOT_MEASURED if answer.unmeasured else unjudged
        least = math.fsum(known) / len(given)
        rows.append(
            {
                "id": answer.id,
                "episode": answer.episode,
                "cluster": answer.unit,
                "category": answer.category,
                "status": status,
                "score": least if status == OK else None,
                "verdicts": known,
                "least": least,
                "most": (math.fsum(known) + len(given) - len(known)) / len(given),
                "token_f1": None
                if answer.answer is None or not answer.golds
                else token_f1(answer.answer, answer.golds),
                "evidence_recall": recall,
                "evidence_hit_rate": None if recall is None else float(recall > 0),
                "abstention": least if status == OK and answer.grading.get("abstention") else None,
            }
        )
    return pandas.DataFrame(rows)


def _evidence_recalls(answers: Sequence[Answer]) -> list[float | None]:
    """Return each answer's evidence recall, or none at all for a system that mostly rewords what it retrieves.

    From a system that quotes, a text with no quote, such as "nothing found", is a miss.
    """
    traced = sum(answer.evidence_recall is not None and bool(answer.context_words) for answer in answers)
    if sum(bool(answer.reworded) for answer in answers) > traced:
        return [None] * len(answers)
    return [0.0 if answer.reworded else answer.evidence_recall for answer in answers]


def compute_metrics(answers: Sequence[Answer], scores: Sequence[Score], config: RunConfig) -> Metrics:
    frame = question_frame(answers, scores)
    optional: dict[str, Any] = doubt_counts(answers, config)
    if frame["abstention"].notna().any():
        optional["abstention"] = _measure(frame, "abstention")
    if leaks := count_leaks(answers):
        optional["leaks"] = leaks
    if baselines := [answer.grading["baselines"] for answer in answers if "baselines" in answer.grading]:
        optional["baselines"] = {name: statistics.fmean(each[name] for each in baselines) for name in baselines[0]}
    extra = {score.id: score.metrics for score in scores if score.metrics}
    for name in next(iter(extra.values()), {}):
        values = frame.assign(value=frame["id"].map({id: each[name] for id, each in extra.items()}))
        optional.setdefault("extra", {})[name] = _measure(values, "value")
    if served := served_section(answers, scores, config):
        optional["served"] = served
    if not (average := average_of(config.dataset)):
        optional["category_mean"] = mean_of_means(frame, "category")
    metrics = Metrics(
        **{name: value for name, value in _summary(frame) if name != "not_measured" or value},
        episodes=int(frame["episode"].nunique()),
        failures=dict(
            sorted(Counter(status for status in frame["status"] if status not in (OK, NOT_MEASURED)).items())
        ),
        by_category={str(name): _summary(rows) for name, rows in frame.groupby("category", sort=False)},
        token_f1=_measure(frame, "token_f1"),
        evidence_recall=_measure(frame, "evidence_recall"),
        evidence_hit_rate=_measure(frame, "evidence_hit_rate"),
        lengths=_lengths(answers, config.stated_tokens),
        **optional,
    )
    if config.dataset.missing_questions:
        metrics = _with_missing(metrics, config.dataset.missing_questions)
    return average.apply(metrics, frame, config.dataset.missing_splits) if average else metrics


def _with_missing(metrics: Metrics, missing: int) -> Metrics:
    """Count as failed the questions that are missing from a file which was imported without its dataset."""
    held = metrics.questions / (metrics.questions + missing)
    return metrics.model_copy(
        update={
            "questions": metrics.questions + missing,
            "failed": metrics.failed + missing,
            "complete": False,
            "bounds": Bounds(low=held * metrics.bounds.low, high=held * metrics.bounds.high + 1 - held),
            "failures": metrics.failures | {MISSING_ROW: missing},
        }
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.mean(known) if known else None


def _measure(frame: "pandas.DataFrame", column: str) -> Measure:
    rows = frame[frame[column].notna()]
    return Measure(**dict(mean_with_interval(rows[column].tolist(), rows["cluster"].tolist())), questions=len(rows))


def _summary(frame: "pandas.DataFrame") -> Summary:
    verdicts: list[list[float]] = frame[frame["status"] == OK]["verdicts"].tolist()
    scored, questions = len(verdicts), len(frame)
    repeat_scores = [math.fsum(repeat) / scored for repeat in zip(*verdicts, strict=True)]
    yes_or_no = scored and all(verdict in (0, 1) for row in verdicts for verdict in row)
    estimate = _measure(frame, "score")
    aside = int((frame["status"] == NOT_MEASURED).sum())
    return Summary(
        **({"not_measured": aside} if aside else {}),
        score=estimate.score,
        se=estimate.se,
        ci95=estimate.ci95,
        questions=questions,
        scored=scored,
        failed=questions - scored - aside,
        complete=scored + aside == questions,
        bounds=Bounds(low=math.fsum(frame["least"]) / questions, high=math.fsum(frame["most"]) / questions),
        repeat_scores=repeat_scores,
        repeat_deviation=statistics.pstdev(repeat_scores) if scored else None,
        majority_vote=sum(2 * sum(row) > len(row) for row in verdicts) / scored if yes_or_no else None,
    )


def _lengths(answers: Sequence[Answer], stated_tokens: dict[str, int] | None) -> Lengths:
    answered = [answer for answer in answers if answer.answer is not None]
    answer_words = [len(str(answer.answer).split()) for answer in answered]

    def total(name: str) -> int | None:
        counts = [getattr(answer, name) for answer in answered]
        return stated_tokens[name] if stated_tokens else sum(counts) if counts and None not in counts else None

    prompt, completion = total("prompt_tokens"), total("completion_tokens")
    calls = _mean(len(answer.tool_calls) for answer in answers if answer.tool_calls)
    optional: dict[str, Any] = {"mean_tool_calls": calls} if calls else {}
    return Lengths(
        total_prompt_tokens=prompt,
        mean_prompt_tokens=None if prompt is None else prompt / len(answered),
        total_completion_tokens=completion,
        mean_completion_tokens=None if completion is None else completion / len(answered),
        mean_context_tokens=_mean(answer.context_tokens for answer in answers),
        mean_context_words=_mean(answer.context_words for answer in answers),
        mean_passages=_mean(answer.passages for answer in answers),
        mean_answer_words=_mean(answer_words),
        median_answer_words=statistics.median(answer_words) if answered else None,
        cut_off_answers=sum(answer.cut_off for answer in answered),
        **optional,
    )
