"""Answers and judges a run's questions in the rounds that its race chooses."""

import io
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from typing import IO

from memtrial.analysis.metrics import verdicts_by_question
from memtrial.config.run import Run
from memtrial.io.console import counted, say, warn
from memtrial.llm.money import Usage, dollars
from memtrial.pipeline.contexts import Asked, questions_in_context
from memtrial.pipeline.jobs import Job, Resources, run_jobs
from memtrial.pipeline.judge_check import JudgeCheck, Work
from memtrial.progress import Progress
from memtrial.protocols import average_of
from memtrial.race.rounds import Race, span_of
from memtrial.race.shelf import Shelf
from memtrial.records import NOT_MEASURED, OK, Answer, Score
from memtrial.results.config import DatasetRecord
from memtrial.results.metrics import RaceResult
from memtrial.systems.base import RunningSystem


class Racing:
    """A system is given an episode, with all its questions, when the race first draws one of them."""

    def __init__(self, run: Run, resources: Resources, system: RunningSystem, work: Work) -> None:
        self._run, self._resources, self._system, self._work = run, resources, system, work
        self._questions = {question.id: question for question in run.dataset.questions()}
        self._waiting: dict[str, Asked] = {}  # of the episodes that the system has been given
        self._check = JudgeCheck(run, resources, system)

    def answers(self, contexts: IO[bytes], progress: Progress) -> list[Answer]:
        """Return the answers that count, in the dataset's order, and leave their verdicts in the resources."""
        run, race, answers, scores = self._run, self._race(), dict[str, Answer](), list[Score]()
        judging = Progress("Judging", run.questions * run.judge.verdicts_per_answer, None)
        # An outside system shows its own progress.
        with (
            tempfile.TemporaryFile() as file,
            self._system.at_work(),
            nullcontext() if run.system.outside else progress,
        ):
            shelf = Shelf(file, run.episodes())
            while draws := race.next_round():
                jobs = self._answering(shelf, [id for draw in draws for id in draw])
                answers |= {answer.id: answer for answer in run_jobs(jobs, self._resources, progress)}
                batches = ([answers[id] for id in draw] for draw in draws)
                repeats = range(run.judge.verdicts_per_answer)
                verdicts = (Job(self._check.judging(batch, repeat)) for batch in batches for repeat in repeats)
                scores += (new := run_jobs(verdicts, self._resources, judging))
                race.record(draws, {id: span_of(given) for id, given in verdicts_by_question(new).items()})
                failed = any(score.status not in (OK, NOT_MEASURED) for score in new)
                if failed and any(usage.stopped for usage in self._usages):
                    break
            shelf.write_lines(contexts)
        accepted = verdicts_by_question(checked := self._check.accepted(scores))
        asked = [answers[id] for id in self._questions if id in answers]
        result = RaceResult(
            against=run.rival.record["name"],
            decision=race.decision if checked == scores else None,
            asked=len(asked),
            questions=len(self._questions),
        )
        self._resources.raced = result, [score for answer in asked for score in accepted[answer.id]]
        self._report(result, len({answer.episode for answer in asked}))
        return asked

    def _race(self) -> Race:
        run, questions = self._run, list(self._questions.values())
        average = average_of(DatasetRecord.model_validate(run.settings()["dataset"]))
        weights = average.question_weights([each.category for each in questions]) if average else [1.0] * len(questions)
        draws = ([question.id for question in batch] for batch in run.judge.batches(questions))
        # An edited class gets another order, or a fix for the questions that the last race showed would win the next.
        seed = f"{run.trial} {code.sha256 if (code := run.system.own_code) else ''}"
        return Race(draws, run.rival.scores, dict(zip(self._questions, weights, strict=True)), seed)

    def _answering(self, shelf: Shelf, ids: Sequence[str]) -> Iterator[Job[Answer]]:
        episodes = dict.fromkeys(self._questions[id].episode for id in ids)
        with closing(self._system.prepare(shelf.episode(id) for id in episodes if not shelf.has_line(id))) as prepared:
            for _ in prepared:
                pass
        return (self._job(shelf, id) for id in ids)

    def _job(self, shelf: Shelf, id: str) -> Job[Answer]:
        if not shelf.has_line(episode := self._questions[id].episode):
            in_context = questions_in_context(self._run, self._system, [shelf.episode(episode)], line := io.BytesIO())
            self._waiting |= {each.question.id: each for each in in_context}
            shelf.keep_line(episode, line.getvalue())
        asked = self._waiting.pop(id)

        async def answer() -> list[Answer]:
            return [await self._work(asked)]

        return Job(answer(), asked.new_characters)

    @property
    def _usages(self) -> list[Usage]:
        """What the system has spent, and then what the model and the judge have."""
        resources = self._resources
        engines = filter(None, (resources.answer_engine, resources.judge_engine))
        code = resources.answer_code.usage, resources.judge_code.usage
        return [self._system.usage, *(engine.usage for engine in engines), *code]

    def _report(self, result: RaceResult, ingested: int) -> None:
        if not result.decision:
            for cause in dict.fromkeys(filter(None, (usage.stopped for usage in self._usages))):
                warn(f"the race stopped: {cause}.")
        elif left := result.questions - result.asked:
            episodes = len({question.episode for question in self._questions.values()}) - ingested
            system, *others = (usage.dollars_spent + usage.dollars_saved_by_reply_cache for usage in self._usages)
            amount = system / ingested * episodes + sum(others) / result.asked * left
            saved = f"The race saved {counted(left, 'question')} ({left / result.questions:.0%})"
            saved += f" and the ingestion of {counted(episodes, 'episode')}" * bool(episodes)
            priced = amount and all(usage.priced for usage in self._usages)
            say(f"{saved}, or about {dollars(amount)} at this rate." if priced else f"{saved}.")
