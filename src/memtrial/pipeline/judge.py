"""The judge stage: reads answers.jsonl, and writes scores.jsonl."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memtrial.config.run import Run
from memtrial.errors import IncompleteError
from memtrial.judges.custom import checked_score
from memtrial.judges.rules import outcome_by_rule
from memtrial.llm.messages import ALL_PIECES, Ask, Origin, sharing
from memtrial.llm.money import Usage
from memtrial.pipeline.jobs import Job, Resources, ask_of, no_llm, run_jobs, run_to_end
from memtrial.progress import Progress
from memtrial.records import OK, Answer, Score
from memtrial.results.run_folder import SCORES, RunFolder


def judge(run: Run, folder: RunFolder, resources: Resources) -> Usage:
    """Score every answer. Returns what the judge spent."""
    scores, usage = score_answers(run, folder.answers, resources)
    if run.metrics:
        scores = run_to_end(_with_extra_metrics(resources, folder.answers, scores))
    folder.write_records(SCORES, scores)
    folder.write_usage("judge", (usage := usage + resources.judge_code.usage).record())
    return usage


def score_answers(run: Run, answers: Sequence[Answer], resources: Resources) -> tuple[list[Score], Usage]:
    engine = resources.judge_engine
    with Progress(
        "Judging", len(answers) * run.judge.verdicts_per_answer, engine.usage if engine else None
    ) as progress:
        scores = run_jobs(judge_jobs(resources.run, answers, ask_of(engine)), resources, progress)
    position = {answer.id: index for index, answer in enumerate(answers)}
    scores.sort(key=lambda score: (position[score.id], score.repeat))
    return scores, engine.usage if engine else Usage(seconds=progress.seconds)


def judge_jobs(run: Run, answers: Sequence[Answer], ask: Ask) -> Iterator[Job[Score]]:
    for batch in run.judge.batches(answers):
        for repeat in range(run.judge.verdicts_per_answer):
            yield Job(judge_batch(run, batch, repeat, ask))


async def judge_batch(run: Run, batch: Sequence[Answer], repeat: int, ask: Ask) -> list[Score]:
    origin = Origin("judge", batch[0].id if len(batch) == 1 else None)
    ask = sharing(ask, ALL_PIECES if run.judge.verdicts_per_answer > 1 else 0, origin)
    settled = [outcome_by_rule(answer) for answer in batch]
    unsettled = [answer for answer, outcome in zip(batch, settled, strict=True) if outcome is None]
    given = iter(await run.judge.score_batch(unsettled, repeat, ask))
    outcomes = [outcome or next(given) for outcome in settled]
    scores = []
    for answer, outcome in zip(batch, outcomes, strict=True):
        value = checked_score(outcome.value, f"judge={run.judge.name}", answer) if outcome.status == OK else None
        scores.append(Score(answer.id, repeat, value, outcome.status, **outcome.served))
    return scores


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
