"""Finds a judge that cannot be used: one that gives no verdict, or one that passes everything."""

import asyncio
import json
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from memtrial.config.run import Run
from memtrial.io.files import sha256_of_text
from memtrial.io.paths import calls_forbidden
from memtrial.judges.rules import outcome_by_rule
from memtrial.llm.cache import RecordKind
from memtrial.llm.messages import Origin, Outcome, Reader, Request, Sharing, T
from memtrial.llm.money import Budget
from memtrial.llm.retries import MOST_FAILURES_IN_A_ROW
from memtrial.llm.store import ReplyStore
from memtrial.pipeline.contexts import Asked
from memtrial.pipeline.jobs import Job, Resources, ask_of, run_to_end
from memtrial.pipeline.verdicts import judge_batch
from memtrial.records import OK, Answer, Score
from memtrial.systems.base import RunningSystem

Work = Callable[[Asked], Coroutine[Any, Any, Answer]]
_PASSES_BEFORE_A_TEST = 20
_WRONG_ANSWERS = ("Not mentioned.", "A purple giraffe named Quibbleton.", "It is 7,302 kilograms of marmalade.")
_CHECK = Origin("judge", is_check=True)
_TESTED = RecordKind("judge test", str)  # the wrong answer that passed, in words; empty for a judge that failed one


class JudgeCheck:
    """Stops the spending as soon as the judge is seen to be of no use.

    While answers are bought, it holds the other questions back until the judge has given one verdict on a new answer.
    That is a verdict which the judge stage needs too. Later, a judge that has passed every answer is given wrong ones.
    """

    def __init__(self, run: Run, resources: Resources, system: RunningSystem | None = None) -> None:
        self._run, self._in_workers, self._system, self._store = run, resources.run, system, resources.judge_store
        self._model, self._judge = resources.answer_engine, resources.judge_engine
        # With answers that cost nothing, there is nothing to protect.
        self.done = not (self._model or self._run.system.outside) or not (self._judge or self._model)
        self._episode: list[Answer] = []
        self._new = False
        self._tries = 0
        self._judged: dict[str, tuple[Answer, bool]] = {}  # by the LLM, with whether each passed
        self._judged_anew: dict[str, bool] = {}
        tested = self._store.cache.records(_TESTED, self._key) if self._judge else []
        self._tested, self._leniency = bool(tested), "".join(tested[-1:])
        self._pass_on_any_stop()

    def before_ingesting(self) -> None:
        """Try the judge on a made-up answer, where the workers would ingest most episodes before the first verdict."""
        run, judge, at_once = self._run, self._judge, self._system.episodes_at_once if self._system else 1
        episodes = len({entry.episode for entry in run.dataset.shard(run.shard, run.shards)})
        if not judge or not 1 < min(at_once, episodes) > episodes / 2 or calls_forbidden():
            return
        if not run.reuses_outputs and not all(each.provider.usable for each in run.endpoints):
            return  # a reviewer with no key, whose calls all replay
        question = next((each for each in run.dataset.questions() if run.judge.calls_llm(each.category)), None)
        with closing(ReplyStore()) as store:
            if not question or not any(map(run.system.start(run.setup(Budget(), store)).has_work, run.episodes())):
                return
        # Different for each system, since a cached verdict would say nothing about the judge today.
        made_up = replace(question, answer=sha256_of_text(repr(run.answer_settings()))[:8], status=OK)
        self._now(self._score(made_up))
        self._pass_on_any_stop()

    def answering(self, questions: Iterable[Asked], work: Work) -> Iterator[Job[Answer]]:
        turn = asyncio.Lock()

        async def job(asked: Asked) -> list[Answer]:
            if not self.done and (not self._judge or self._run.judge.calls_llm(asked.question.category)):
                async with turn:
                    if not self.done:
                        return [await self._alone(asked, work)]
            return [await work(asked)]

        return (Job(job(asked), asked.new_characters) for asked in questions)

    async def judging(self, batch: Sequence[Answer], repeat: int) -> list[Score]:
        """Score a batch, and test the judge if its first new answers have all passed."""
        ask, bought = ask_of(self._judge), list[bool]()

        async def watched(request: Request, read: Reader[T], /) -> Outcome[T]:
            bought.append((outcome := await ask(request, read)).bought)
            return outcome

        scores = await judge_batch(self._in_workers, batch, repeat, watched)
        for answer, score in zip(batch, scores, strict=True):
            if bought and score.score is not None and outcome_by_rule(answer) is None:
                passed = score.score >= 0.5 and self._judged.get(answer.id, (answer, True))[1]
                self._judged[answer.id] = answer, passed
                if any(bought) and (answer.id in self._judged_anew or len(self._judged_anew) < _PASSES_BEFORE_A_TEST):
                    self._judged_anew[answer.id] = passed
        if len(self._judged_anew) == _PASSES_BEFORE_A_TEST and all(self._judged_anew.values()):
            await self._test()
        return scores

    def accepted(self, scores: list[Score]) -> list[Score]:
        """Return the scores, with a status in place of each that a judge which passes everything gave."""
        verdicts = [passed for _, passed in self._judged.values()]
        if self._judged_anew and len(verdicts) >= _PASSES_BEFORE_A_TEST and all(verdicts) and not self._tested:
            self._now(self._test())  # for a run that was resumed, so that fewer were new
        refused = self._judged if self._leniency else {}
        return [replace(score, score=None, status="lenient") if score.id in refused else score for score in scores]

    def _now(self, work: Coroutine[Any, Any, object]) -> None:
        async def with_judge() -> None:
            assert self._judge
            async with self._judge:
                await work

        run_to_end(with_judge())

    async def _alone(self, asked: Asked, work: Work) -> Answer:
        reused = self._model.usage.cache_hits if self._model else 0
        self._episode.append(answer := await work(asked))
        has_run = bool(self._system and self._system.has_run)
        self._new |= has_run or (self._model is not None and self._model.usage.cache_hits == reused)
        if self._new and (asked.last or len(self._episode) % self._run.judge.largest_batch == 0):
            self._new = False
            *_, batch = self._run.judge.batches(self._episode)
            if self._judge and any(answer.status == OK for answer in batch):
                await judge_batch(self._in_workers, batch, 0, self._judge.ask_ahead)
            self._tries += 1
            works = self._judge.works if self._judge else self._model and self._model.works
            self.done = self._pass_on_any_stop() or bool(works) or self._tries >= MOST_FAILURES_IN_A_ROW
        if asked.last:
            self._episode = []
        return answer

    async def _test(self) -> None:
        """Give the judge plainly wrong answers to questions that it passed, and store the outcome."""
        if self._tested:
            return
        self._tested = True
        # To a question that has no answer, a refusal is right.
        passed = (answer for answer, passed in self._judged.values() if passed)
        chosen = sorted(passed, key=lambda answer: (bool(answer.grading.get("abstention")), answer.id))
        wrong = [
            replace(answer, answer=text, grading=answer.grading | {"facts": None})
            for answer, text in zip(chosen, _WRONG_ANSWERS, strict=False)
        ]
        outcomes = await asyncio.gather(*map(self._score, wrong))
        if any(outcome.value is not None and outcome.value < 0.5 for outcome in outcomes):
            self._store.cache.add_record(_TESTED, self._key, "")
        elif all(outcome.status == OK for outcome in outcomes):
            first = wrong[0]
            self._leniency = (
                f"{first.answer!r} for {first.question!r}, whose gold is {' OR '.join(first.golds)[:200]!r}"
            )
            self._store.cache.add_record(_TESTED, self._key, self._leniency)
            self._pass_on_any_stop()

    async def _score(self, answer: Answer) -> Outcome[float]:
        ask = Sharing(ask_of(self._judge), 0, _CHECK)
        return (await self._in_workers.judge.score_batch([answer], 0, ask))[0]

    def _pass_on_any_stop(self) -> bool:
        """Stop the model and the system if the judge or the model has stopped, and return whether one has."""
        model, judge = self._model, self._judge
        if judge and self._leniency:
            judge.stop(
                f"it passes everything, even plainly wrong answers such as {self._leniency}. Choose another "
                "judge.model or prompt; after a change to the server, another trial tests it again"
            )
        cause = model.usage.stopped if model else None
        if judge and judge.usage.stopped:
            cause = f"the judge cannot be used: {judge.usage.stopped}"
        if cause and self._system:
            self._system.stop(cause)
        if cause and self._system and model:
            model.stop(cause)
        return bool(cause)

    @property
    def _key(self) -> str:
        """Names the judge, however many verdicts it gives."""
        settings, endpoint = self._run.judge_settings(), self._run.judge_endpoint
        judge = settings["judge"] | {"name": None, "repeats": None}
        loaded = endpoint and endpoint.loaded_model
        return sha256_of_text(json.dumps([judge, settings["trial"], loaded], sort_keys=True, default=str))
