"""The answer stage: reads the dataset, and writes answers.jsonl and contexts.jsonl."""

import uuid
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import IO

from memtrial.analysis.system_tokens import sum_tokens
from memtrial.config.run import Run
from memtrial.io.files import replacing
from memtrial.llm.messages import Ask, Origin, Outcome, Reader, Reply, Request, Sharing, T
from memtrial.llm.money import Usage
from memtrial.outside.costs import tokens_by_model
from memtrial.pipeline.contexts import Asked, questions_in_context
from memtrial.pipeline.jobs import Resources, ask_of, run_jobs
from memtrial.pipeline.judge_check import JudgeCheck, Work
from memtrial.pipeline.latency import Latencies
from memtrial.pipeline.racing import Racing
from memtrial.progress import Progress
from memtrial.records import Answer, Episode
from memtrial.results.run_folder import ANSWERS, CONTEXTS, RunFolder
from memtrial.systems.base import Reuse, RunningSystem

REPLACED = "system_with_replaced_model"  # the section of usage.json for a first pass that had to be repeated


def answer(run: Run, folder: RunFolder, resources: Resources) -> Usage:
    """Answer every question. Returns what the system and the model spent."""
    ours, systems = _answer_all(run, folder, resources)
    stores = [resources.answer_store, *[resources.judge_store] * bool(run.race)]
    if replaced := [source for store in stores for source in store.models.settle()]:
        folder.write_usage(REPLACED, systems.record())
        if any(source.relayed for source in replaced):
            reuse = run.setup(resources.budget, resources.answer_store).reuse
            run = run.reusing(Reuse(attempt=uuid.uuid4().hex, fingerprint=reuse.fingerprint))
        resources.answer_code.unattributed.clear()
        resources.answer_tracer.start_again()
        resources.judge_tracer.start_again()
        ours, again = _answer_all(run, folder, resources)
        systems += again
    return ours + systems


def _answer_all(run: Run, folder: RunFolder, resources: Resources) -> tuple[Usage, Usage]:
    """Return what the model has spent so far, and what the system did in this pass."""
    engine, tracer = resources.answer_engine, resources.answer_tracer
    system = run.system.start(replace(run.setup(resources.budget, resources.answer_store), tracer=tracer))
    progress = Progress("Answering", run.questions, engine.usage if engine else None)
    latencies = Latencies(partial(answer_one, resources.run), ask_of(engine))

    async def work(asked: Asked) -> Answer:
        with tracer.reading(asked.question.id, asked.context_text):
            return await latencies.timed(asked)

    with replacing(folder.path / CONTEXTS) as contexts:
        if run.race:
            answers = Racing(run, resources, system, work).answers(contexts, progress)
        else:
            answers = _in_order(run, resources, system, work, contexts, progress)
    usage = (engine.usage if engine else Usage(seconds=progress.seconds)) + resources.answer_code.usage
    if calls := resources.answer_code.unattributed:  # in one place, so that the order of their ends changes no hash
        answers[0] = replace(
            answers[0], query_tokens=sum_tokens([answers[0].query_tokens or {}, tokens_by_model(calls)])
        )
    folder.write_records(ANSWERS, answers)
    if costs := system.costs():
        folder.write_usage("system", costs)
    if origin := run.dataset.origin():
        folder.write_usage("dataset", origin)
    folder.write_usage("answer", usage.record())
    folder.write_usage("latency", latencies.record())
    return usage, system.usage


def _in_order(
    run: Run, resources: Resources, system: RunningSystem, work: Work, contexts: IO[bytes], progress: Progress
) -> list[Answer]:
    check, answers, done = JudgeCheck(run, resources, system), list[Answer](), 0

    def answer_all(episodes: Iterable[Episode]) -> None:
        asked = questions_in_context(run, system, episodes, contexts)
        answers.extend(run_jobs(check.answering(asked, work), resources, progress))

    check.before_ingesting()
    with system.at_work(), closing(system.prepare(run.episodes())) as prepared:
        for episode in prepared:
            if not check.done:  # before the system is paid to ingest the other episodes
                answer_all([episode])
                done += 1
    with progress:
        answer_all(islice(run.episodes(), done, None))
    return answers


async def answer_one(run: Run, ask: Ask, asked: Asked) -> Answer:
    if isinstance(asked.context, Outcome):
        return asked.answered(asked.context)
    varying = ("question",) if asked.shared else ("question", "context")
    shared = run.prompt.pieces_before(*varying) if run.model.chat_options else 0
    replies = list[Reply]()

    async def counted(request: Request, read: Reader[T], /) -> Outcome[T]:
        outcome = await ask(request, read)
        replies.extend(filter(None, [outcome.reply]))
        return outcome

    asking = Sharing(counted, shared, Origin("answer", asked.question.id), asked.stem)
    answer = asked.answered(await run.model.answer(asked.question.asked, asked.context.text, run.prompt, asking))
    if not replies or answer is asked.recorded:
        return answer
    # A model may make several calls for one answer.
    prompt, completion = zip(*((reply.prompt_tokens, reply.completion_tokens) for reply in replies), strict=True)
    return replace(answer, prompt_tokens=_total(prompt), completion_tokens=_total(completion))


def _total(counts: Sequence[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))
