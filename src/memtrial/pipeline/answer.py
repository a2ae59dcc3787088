"""The answer stage: reads the dataset, and writes answers.jsonl and contexts.jsonl."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import IO, Any

from memtrial.analysis.system_tokens import sum_tokens
from memtrial.config.run import Run
from memtrial.io.files import replacing, sha256_of_text
from memtrial.io.paths import calls_forbidden
from memtrial.llm.engine import Engine
from memtrial.llm.messages import Ask, Origin, Outcome, sharing
from memtrial.llm.money import Budget, Usage
from memtrial.llm.retries import MOST_FAILURES_IN_A_ROW
from memtrial.llm.store import ReplyStore
from memtrial.outside.costs import tokens_by_model
from memtrial.pipeline.contexts import Asked, questions_in_context
from memtrial.pipeline.jobs import Job, Resources, ask_of, run_jobs, run_to_end
from memtrial.pipeline.judge import judge_batch
from memtrial.pipeline.latency import Latencies
from memtrial.progress import Progress
from memtrial.records import OK, Answer, Episode
from memtrial.results.run_folder import ANSWERS, CONTEXTS, RunFolder
from memtrial.systems.base import RunningSystem

Work = Callable[[Asked], Coroutine[Any, Any, Answer]]


def answer(run: Run, folder: RunFolder, resources: Resources) -> Usage:
    """Answer every question. Returns what the system and the model spent."""
    engine, answers = resources.answer_engine, list[Answer]()
    system = run.system.start(run.setup(resources.budget, resources.answer_store))
    check = _JudgeCheck(resources.run, resources, system)
    progress = Progress("Answering", run.questions, engine.usage if engine else None)
    latencies = Latencies(partial(answer_one, resources.run), ask_of(engine))

    def answer_all(episodes: Iterable[Episode], contexts: IO[bytes]) -> None:
        asked = questions_in_context(run, system, episodes, contexts)
        answers.extend(run_jobs(check.jobs(asked, latencies.timed), resources, progress))

    probed = _probe_judge(run, resources, system)
    with replacing(folder.path / CONTEXTS) as contexts:
        done = 0
        with closing(system.prepare(run.episodes())) as prepared:
            for episode in prepared:
                if not check.done:  # before the system is paid to ingest the other episodes
                    answer_all([episode], contexts)
                    done += 1
        with progress:
            answer_all(islice(run.episodes(), done, None), contexts)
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
    if probed:
        folder.write_usage("judge_probe", probed.record())
    return usage + system.usage + (probed or Usage())


def _probe_judge(run: Run, resources: Resources, system: RunningSystem) -> Usage | None:
    """Try an LLM judge on a made-up answer, where the workers would ingest most episodes before the first verdict."""
    endpoint, at_once = run.judge_endpoint, system.episodes_at_once
    episodes = len({entry.episode for entry in run.dataset.shard(run.shard, run.shards)})
    if not endpoint or not 1 < min(at_once, episodes) > episodes / 2 or calls_forbidden():
        return None
    if not run.reuses_outputs and not endpoint.provider.usable:  # a reviewer with no key, whose calls all replay
        return None
    question = next((each for each in run.dataset.questions() if run.judge.calls_llm(each.category)), None)
    with closing(ReplyStore()) as store:  # apart from the replies that DVC carries
        if not question or not any(map(run.system.start(run.setup(Budget(), store)).has_work, run.episodes())):
            return None
        engine = Engine(endpoint, store, resources.budget, concurrency=1, trial=run.trial)
        # Different for each system, since a cached verdict would say nothing about the judge today.
        made_up = replace(question, answer=sha256_of_text(repr(run.answer_settings()))[:8], status=OK)

        async def probe() -> None:
            async with engine:
                await judge_batch(resources.run, [made_up], 0, engine.ask)

        run_to_end(probe())
    if cause := engine.usage.stopped:
        system.stop(f"the judge cannot be used: {cause}")
    return engine.usage


async def answer_one(run: Run, ask: Ask, asked: Asked) -> Answer:
    if isinstance(asked.context, Outcome):
        return asked.answered(asked.context)
    varying = ("question",) if asked.shared else ("question", "context")
    shared = run.prompt.pieces_before(*varying) if run.model.chat_options else 0
    ask = sharing(ask, shared, Origin("answer", asked.question.id))
    return asked.answered(await run.model.answer(asked.question.asked, asked.context.text, run.prompt, ask))


class _JudgeCheck:
    """Holds the other questions back until the judge has given one verdict on a new answer.

    It asks just what the judge stage will ask, so the check costs no extra call.
    """

    def __init__(self, run: Run, resources: Resources, system: RunningSystem) -> None:
        self._run, self._system = run, system
        self._model, self._judge = resources.answer_engine, resources.judge_engine
        # With answers that cost nothing, there is nothing to protect.
        self.done = not (self._model or run.system.outside) or not (self._judge or self._model)
        self._episode: list[Answer] = []
        self._new = False
        self._tries = 0

    def jobs(self, questions: Iterable[Asked], work: Work) -> Iterator[Job[Answer]]:
        turn = asyncio.Lock()

        async def job(asked: Asked) -> list[Answer]:
            if not self.done and (not self._judge or self._run.judge.calls_llm(asked.question.category)):
                async with turn:
                    if not self.done:
                        return [await self._alone(asked, work)]
            return [await work(asked)]

        return (Job(job(asked), asked.new_characters) for asked in questions)

    async def _alone(self, asked: Asked, work: Work) -> Answer:
        reused = self._model.usage.cache_hits if self._model else 0
        self._episode.append(answer := await work(asked))
        self._new |= self._system.has_run or (self._model is not None and self._model.usage.cache_hits == reused)
        if self._new and (asked.last or len(self._episode) % self._run.judge.largest_batch == 0):
            self._new = False
            await self._try_judge()
        if asked.last:
            self._episode = []
        return answer

    async def _try_judge(self) -> None:
        *_, batch = self._run.judge.batches(self._episode)
        if self._judge and any(answer.status == OK for answer in batch):
            await judge_batch(self._run, batch, 0, self._judge.ask_ahead)
        self._tries += 1
        model, judge = self._model, self._judge
        cause = model.usage.stopped if model else None
        if judge and judge.usage.stopped:
            cause = f"the judge cannot be used: {judge.usage.stopped}"
        if cause:
            self._system.stop(cause)
        if cause and model:
            model.stop(cause)
        works = judge.works if judge else model and model.works
        self.done = bool(cause or works) or self._tries >= MOST_FAILURES_IN_A_ROW
