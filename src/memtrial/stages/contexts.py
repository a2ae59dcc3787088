"""Asks the memory system for each question's context, and stores every passage once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from memtrial.config.run import Run
from memtrial.files import json_line
from memtrial.llm.messages import Outcome
from memtrial.records import Answer, Passage, Question
from memtrial.text import estimate_tokens


@dataclass(frozen=True, slots=True)
class Context:
    index: int  # into the episode's line of contexts.jsonl
    text: str
    words: int
    turn_ids: frozenset[str]


@dataclass(frozen=True, slots=True)
class Asked:
    """A question with its context, ready to be answered."""

    episode: str
    question: Question
    context: Context

    def answered(self, outcome: Outcome[str]) -> Answer:
        question, context, reply = self.question, self.context, outcome.reply
        found = len(context.turn_ids.intersection(question.evidence))
        return Answer(
            id=question.id,
            episode=self.episode,
            category=question.category,
            question=question.text,
            golds=question.golds,
            answer=outcome.value,
            status=outcome.status,
            cut_off=reply is not None and reply.finish_reason == "length",
            model=outcome.model,
            prompt_tokens=reply.prompt_tokens if reply else None,
            completion_tokens=reply.completion_tokens if reply else None,
            context=context.index,
            context_tokens=estimate_tokens(len(context.text)),
            context_words=context.words,
            evidence_recall=found / len(question.evidence) if question.evidence else None,
        )


def questions_in_context(run: Run, contexts_file: IO[bytes] | None = None) -> Iterator[Asked]:
    for episode in run.dataset.episodes(run.shard, run.shards):
        context_for, shelf = run.system.contexts(episode), _Shelf()
        previous, context = None, None
        for question in episode.questions:
            passages = context_for(question)
            # Full context gives one tuple again and again, and then all the questions share one text.
            if context is None or passages is not previous or not isinstance(passages, tuple):
                previous, context = passages, shelf.add(run.context.apply(passages))
            yield Asked(episode.id, question, context)
        if contexts_file:
            line = {"episode": episode.id, "passages": list(shelf.passages), "contexts": list(shelf.contexts)}
            contexts_file.write(json_line(line))


class _Shelf:
    """Numbers the distinct passages of an episode, and the distinct lists of them."""

    def __init__(self) -> None:
        self.passages: dict[str, int] = {}
        self.contexts: dict[tuple[int, ...], int] = {}

    def add(self, passages: Sequence[Passage]) -> Context:
        numbers = tuple(self.passages.setdefault(passage.text, len(self.passages)) for passage in passages)
        text = "\n".join(passage.text for passage in passages)
        turn_ids = frozenset(turn_id for passage in passages for turn_id in passage.turn_ids)
        return Context(self.contexts.setdefault(numbers, len(self.contexts)), text, len(text.split()), turn_ids)
