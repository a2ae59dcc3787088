"""The judge stage: reads answers.jsonl, and writes scores.jsonl."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from memtrial.config.run import Run
from memtrial.errors import IncompleteError
from memtrial.llm.money import Usage
from memtrial.pipeline.jobs import Job, Resources, no_llm, run_jobs, run_to_end
from memtrial.pipeline.judge_check import JudgeCheck
from memtrial.progress import Progress
from memtrial.records import OK, Answer, Score
from memtrial.results.run_folder import SCORES, RunFolder


def judge(run: Run, folder: RunFolder, resources: Resources) -> Usage:
    """Score every answer. Returns what the judge spent."""
    if resources.raced:
        scores, usage = resources.raced[1], resources.judge_engine.usage if resources.judge_engine else Usage()
    else:
        scores, usage = score_answers(run, folder.answers, resources)
    if run.metrics:
        scores = run_to_end(_with_extra_metrics(resources, folder.answers, scores))
    folder.write_records(SCORES, scores)
    folder.write_usage("judge", (usage := usage + resources.judge_code.usage).record())
    return usage


def score_answers(run: Run, answers: Sequence[Answer], resources: Resources) -> tuple[list[Score], Usage]:
    engine, check = resources.judge_engine, JudgeCheck(run, resources)

    for _ in range(2):  # again, if the judge's name has come to mean another model
        resources.judge_tracer.start_again()
        with Progress(
            "Judging", len(answers) * run.judge.verdicts_per_answer, engine.usage if engine else None
        ) as progress:
            scores = run_jobs(
                (Job(check.judging(*each)) for each in batches(resources.run, answers)), resources, progress
            )
            scores = check.accepted(scores)
        if not resources.judge_store.models.settle():
            break
    position = {answer.id: index for index, answer in enumerate(answers)}
    scores.sort(key=lambda score: (position[score.id], score.repeat))
    return scores, engine.usage if engine else Usage(seconds=progress.seconds)


def batches(run: Run, answers: Sequence[Answer]) -> Iterator[tuple[Sequence[Answer], int]]:
    """Yield each batch, once for each repeat."""
    return product(run.judge.batches(answers), range(run.judge.verdicts_per_answer))


async def _with_extra_metrics(resources: Resources, answers: Sequence[Answer], scores: list[Score]) -> list[Score]:
    """Add the run's extra metrics to the first verdict on each answer."""
    values: dict[str, dict[str, float | None]] = {}
    for answer in (answer for answer in answers if answer.status == OK):
        for metric in resources.metrics:
            (outcome,) = await metric.score_batch([answer], 0, no_llm)
            if outcome.status not in (OK, "error"):  # which another command may mend, unlike what the metric raises
                cause = resources.judge_code.usage.stopped or outcome.status
                raise IncompleteError(f"The metric {metric.name} could not finish: {cause}.")
            values.setdefault(answer.id, {})[metric.name] = outcome.value
    return [score if score.repeat else replace(score, metrics=values.get(score.id)) for score in scores]
