"""What runs would cost, found by going through them with no call."""

import asyncio
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from memtrial.config.run import Run
from memtrial.llm.dry_run import DryRun, Estimate
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.messages import Ask
from memtrial.llm.store import ReplyStore
from memtrial.stages.answer import answer_jobs
from memtrial.stages.calling import no_llm
from memtrial.stages.judge import judge_jobs

ReplyFiles = tuple[Path | None, Path | None]  # of the answer stage, and of the judge stage
NO_REPLY_FILES: ReplyFiles = (None, None)


def estimate(runs: Iterable[tuple[Run, ReplyFiles]]) -> Estimate:
    total = Estimate()
    for run, files in runs:
        if run.endpoints:
            asyncio.run(_rehearse(run, files, total))
    return total


async def _rehearse(run: Run, files: ReplyFiles, total: Estimate) -> None:
    def dry(endpoint: Endpoint | None, store: ReplyStore) -> Ask:
        return DryRun(endpoint, store, total, run.trial).ask if endpoint else no_llm

    with closing(ReplyStore(files[0])) as store:
        answers = [await job for job in answer_jobs(run, dry(run.answer_endpoint, store))]
    with closing(ReplyStore(files[1])) as store:
        for job in judge_jobs(run, answers, dry(run.judge_endpoint, store)):
            await job
