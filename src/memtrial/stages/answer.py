"""Dataset in; answers.jsonl and contexts.jsonl out."""

from typing import IO

from memtrial.config.run import Run
from memtrial.files import replacing
from memtrial.llm.messages import Ask
from memtrial.llm.money import Usage
from memtrial.records import Answer
from memtrial.run_folder import ANSWERS, CONTEXTS, RunFolder
from memtrial.stages.calling import Calls, Jobs, run_jobs
from memtrial.stages.contexts import Asked, questions_in_context


def answer(run: Run, folder: RunFolder, calls: Calls) -> Usage:
    with replacing(folder.path / CONTEXTS) as contexts:
        answers, usage = run_jobs(
            "Answering",
            lambda ask: answer_jobs(run, ask, contexts),
            run.questions,
            run,
            run.answer_endpoint,
            calls,
        )
    folder.write_records(ANSWERS, answers)
    folder.write_usage("answer", usage.record())
    return usage


def answer_jobs(run: Run, ask: Ask, contexts_file: IO[bytes] | None = None) -> Jobs[Answer]:
    async def answer_one(asked: Asked) -> Answer:
        return asked.answered(await run.model.answer(asked.question.text, asked.context.text, run.prompt, ask))

    return map(answer_one, questions_in_context(run, contexts_file))
