"""Gets each question's context from the memory system, and stores every passage once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any

from memtrial.analysis.leaks import LeakSearch
from memtrial.analysis.quotes import Quotes
from memtrial.analysis.system_tokens import sum_tokens
from memtrial.config.run import Run
from memtrial.io.files import json_line, write_json_lines
from memtrial.io.text import estimate_tokens
from memtrial.llm.messages import Outcome, Reply
from memtrial.records import OK, Answer, Episode, Passage, Question, ToolUse
from memtrial.systems.base import RunningSystem


@dataclass(frozen=True, slots=True)
class Context:
    index: int  # into the episode's line of contexts.jsonl
    text: str
    words: int
    passages: int
    turn_ids: frozenset[str]
    reworded: bool = False  # it quotes and cites no turn, so what evidence it shows is not known


@dataclass(frozen=True, slots=True)
class Asked:
    """A question with a context for our model to read, or else with the outcome that the system gave it."""

    episode: str
    cluster: str | None
    question: Question
    context: Context | Outcome[str]
    new_characters: int = 0  # of context that no earlier question holds in memory
    recorded: Answer | None = None  # by an earlier run, and kept whole
    shared: bool = False  # whether the question before or after it has the same context
    stem: str = ""  # the start of its context, which questions at other cuts of the history have too
    last: bool = False  # of its episode
    leaks: LeakSearch | None = None
    unmeasured: bool = False
    seconds: float | None = None  # that the system took
    traced: bool = False  # whether the system shows sources or memories, which evidence can be matched with
    query_tokens: dict[str, dict[str, int]] | None = None
    found: Context | None = None  # by the tools with which the outcome was reached
    tool_calls: tuple[dict[str, Any], ...] | None = None

    @property
    def context_text(self) -> str | None:
        return None if isinstance(self.context, Outcome) else self.context.text

    @property
    def pending(self) -> bool:
        """Whether the system has yet to be run on it."""
        return not self.recorded and isinstance(self.context, Outcome) and self.context.status == "not_asked"

    def answered(self, outcome: Outcome[str]) -> Answer:
        if self.recorded:
            return self.recorded
        question, context, reply = self.question, self.found or self.context, outcome.reply
        answer = Answer(
            id=question.id,
            episode=self.episode,
            category=question.category,
            question=question.text,
            golds=question.golds,
            answer=outcome.value,
            status=outcome.status,
            cut_off=reply is not None and reply.finish_reason == "length",
            marker=outcome.marker,
            **outcome.served,
            prompt_tokens=reply.prompt_tokens if reply else None,
            completion_tokens=reply.completion_tokens if reply else None,
            cluster=self.cluster,
            grading=question.grading,
            evidence=question.evidence if self.traced else None,
            query_tokens=sum_tokens([self.query_tokens or {}, outcome.own_tokens or {}]) or None,
            unmeasured=self.unmeasured or None,
            tool_calls=self.tool_calls,
            leaks=self.leaks.with_answer(outcome.value) if self.leaks else None,
        )
        if isinstance(context, Outcome):
            return answer
        found = len(context.turn_ids.intersection(question.evidence))
        return replace(
            answer,
            context=context.index,
            context_tokens=estimate_tokens(len(context.text)),
            context_words=context.words,
            passages=context.passages,
            evidence_recall=found / len(question.evidence) if question.evidence and not context.reworded else None,
            reworded=context.reworded or None,
        )


def questions_in_context(
    run: Run, system: RunningSystem, episodes: Iterable[Episode], contexts_file: IO[bytes] | None = None
) -> Iterator[Asked]:
    """Yield each question with what the system gives for it, and write each episode's line of contexts.jsonl."""
    before: Asked | None = None
    for episode in episodes:
        numbering, stems = _Numbering(), _stems(episode)
        # One question ahead, since a provider's prefix cache is worth a write only if the next has the same context.
        for asked, after in pairwise(chain(_in_context(run, system, episode, numbering), [None])):
            assert asked
            shared = any(other and other.context_text == asked.context_text for other in (before, after))
            if not (asked.context_text or "").startswith(stem := stems.get(asked.question.id, "")):
                stem = ""
            yield (before := replace(asked, shared=shared, stem=stem, last=after is None))
        if contexts_file:
            line = {"episode": episode.id, **numbering.fields(), **system.ingestion(episode)}
            contexts_file.write(json_line(system.recorded_contexts(episode) or line))


def _stems(episode: Episode) -> dict[str, str]:
    """Return, by question, the text of an earlier cut that several cuts start with and that is most of each."""
    groups: list[tuple[str, list[list[Question]]]] = []
    for history, questions in cuts if len(cuts := episode.cuts()) > 1 else ():
        if not groups or len(history.text) > 1.5 * len(groups[-1][0]):
            groups.append((history.text, []))
        groups[-1][1].append(questions)
    return {question.id: stem for stem, same in groups if same[1:] for questions in same for question in questions}


def _in_context(run: Run, system: RunningSystem, episode: Episode, numbering: "_Numbering") -> Iterator[Asked]:
    recall, memories = system.recall(episode), system.ingestion(episode).get("memories")
    has_memories = memories is not None
    search = episode.leaks_in and LeakSearch.of_store(episode.leaks_in, memories)
    previous, context, quotes = None, None, cache(lambda: Quotes(episode.history.turns))

    def numbered(shown: Sequence[Passage], whole: Sequence[Passage], question: Question) -> Context:
        reworded = run.system.outside and question.evidence and (run.system.rewords or _is_reworded(whole, episode))
        return replace(numbering.add(shown), reworded=bool(reworded))

    for question in episode.questions:
        given = recall(question)
        if given.passages is not previous and any(passage.cited for passage in given.passages):
            given = replace(given, passages=[_with_true_sources(passage, quotes()) for passage in given.passages])
        # Before any limit on the context, which could hide what the system gave out.
        leaks = search and search.with_context(question, given)
        traced = has_memories or (given.passages is not previous and any(each.cited for each in given.passages))
        asked = partial(
            Asked,
            episode.id,
            episode.cluster,
            traced=traced,
            query_tokens=given.query_tokens,
            seconds=given.seconds,
            leaks=leaks,
            unmeasured=bool(search and question.category == "isolation" and not episode.neighbour),
        )
        if given.recorded or given.status != OK or given.answer is not None:
            ending = "length" if given.cut_off else None
            counts = given.prompt_tokens, given.completion_tokens
            reply = Reply("", ending, given.model, *counts, backend=given.backend, sent=given.sent)
            if uses := [_with_sources(use, quotes) for use in given.tool_uses]:
                shown = [passage for use in uses for passage in use.shown]
                asked = partial(
                    asked,
                    found=numbered(shown, shown, question),
                    tool_calls=tuple(map(numbering.add_call, uses)),
                    traced=has_memories or any(passage.cited for passage in shown),
                )
            yield asked(question, Outcome(given.status, given.answer, reply), recorded=given.recorded)
        elif context and given.passages is previous and isinstance(previous, tuple):
            # Full context gives one tuple again and again, and then all the questions share one text.
            yield asked(question, context)
        else:
            previous = given.passages
            context = numbered(run.context.apply(previous, searched=given.searched), previous, question)
            yield asked(question, context, len(context.text))


def _with_sources(use: ToolUse, quotes: Callable[[], Quotes]) -> ToolUse:
    return replace(use, shown=tuple(_with_true_sources(each, quotes()) if each.cited else each for each in use.shown))


def _with_true_sources(passage: Passage, quotes: Quotes) -> Passage:
    """Go by what a passage quotes, where its sources are none or are the system's own ids."""
    if not passage.cited or quotes.sources(passage.text, passage.turn_ids) == passage.turn_ids:
        return passage
    return replace(passage, turn_ids=tuple(turn.id for turn in quotes.within(passage.text)), cited=False)


def _is_reworded(passages: Sequence[Passage], episode: Episode) -> bool:
    text = "\n".join(passage.text for passage in passages)
    if not text.strip() or any(passage.turn_ids or passage.cited for passage in passages):
        return False
    return not any(turn.text.strip() in text for turn in episode.history.turns if turn.text.strip())


def write_contexts(answers: Sequence[Answer], retrieved: Mapping[str, Sequence[str]], file: Path) -> list[Answer]:
    """Write contexts.jsonl from texts that were retrieved elsewhere, by id, and return the answers that point to it."""
    episodes: dict[str, _Numbering] = defaultdict(_Numbering)
    placed = []
    for answer in answers:
        if answer.id in retrieved:
            context = episodes[answer.episode].add([Passage(text) for text in retrieved[answer.id]])
            answer = replace(
                answer,
                context=context.index,
                context_tokens=estimate_tokens(len(context.text)),
                context_words=context.words,
                passages=context.passages,
            )
        placed.append(answer)
    write_json_lines(file, ({"episode": episode, **numbering.fields()} for episode, numbering in episodes.items()))
    return placed


class _Numbering:
    """Numbers the distinct passages of an episode, and the distinct lists of them."""

    def __init__(self) -> None:
        self.passages: dict[tuple[str, tuple[str, ...] | None], int] = {}  # by text and sources
        self.contexts: dict[tuple[int, ...], int] = {}

    def fields(self) -> dict[str, Any]:
        """Return them as contexts.jsonl holds them."""
        fields = {"passages": [text for text, _ in self.passages], "contexts": list(self.contexts)}
        sources = [ids for _, ids in self.passages]
        return fields | ({"sources": sources} if any(ids is not None for ids in sources) else {})

    def add_call(self, use: ToolUse) -> dict[str, Any]:
        """Return a tool call as answers.jsonl holds it."""
        outcome = {"context": self.add(use.shown).index} if use.error is None else {"error": use.error}
        return {"step": use.step, "tool": use.tool, "arguments": use.arguments, **outcome}

    def add(self, passages: Sequence[Passage]) -> Context:
        keys = ((passage.text, passage.turn_ids if passage.cited else None) for passage in passages)
        numbers = tuple(self.passages.setdefault(key, len(self.passages)) for key in keys)
        return Context(
            index=self.contexts.setdefault(numbers, len(self.contexts)),
            text="\n".join(passage.text for passage in passages),
            words=sum(len(passage.text.split()) for passage in passages),
            passages=len(passages),
            turn_ids=frozenset(turn_id for passage in passages for turn_id in passage.turn_ids),
        )
