"""answers.jsonl in; scores.jsonl out."""

from collections.abc import Sequence

from memtrial.config.run import Run
from memtrial.llm.messages import Ask
from memtrial.llm.money import Usage
from memtrial.records import OK, Answer, Score
from memtrial.run_folder import SCORES, RunFolder
from memtrial.stages.calling import Calls, Jobs, run_jobs


def judge(run: Run, folder: RunFolder, calls: Calls) -> Usage:
    total = len(folder.answers) * run.judge.verdicts_per_answer
    scores, usage = run_jobs(
        "Judging", lambda ask: judge_jobs(run, folder.answers, ask), total, run, run.judge_endpoint, calls
    )
    folder.write_records(SCORES, scores)
    folder.write_usage("judge", usage.record())
    return usage


def judge_jobs(run: Run, answers: Sequence[Answer], ask: Ask) -> Jobs[Score]:
    async def judge_one(answer: Answer, repeat: int) -> Score:
        if answer.status != OK:
            return Score(answer.id, repeat, None, "no_answer")
        outcome = await run.judge.score(answer, repeat, ask)
        return Score(answer.id, repeat, outcome.value, outcome.status, outcome.model)

    return (judge_one(answer, repeat) for answer in answers for repeat in range(run.judge.verdicts_per_answer))
