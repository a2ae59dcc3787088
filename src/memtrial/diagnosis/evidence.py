"""Follows each question's evidence: was it stored, and was it retrieved?"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from memtrial.analysis.lexical import contains
from memtrial.analysis.quotes import Quotes
from memtrial.analysis.scored import Scored
from memtrial.datasets.base import Dataset
from memtrial.diagnosis.matcher import TurnMatcher
from memtrial.io.text import normalized, words
from memtrial.records import Answer, Episode
from memtrial.results.run_folder import CONTEXTS, RunFolder


@dataclass(frozen=True)
class Trace:
    """What became of one question's evidence. None stands for not known."""

    retrieved: float | None = None  # the share of it
    stored: bool | None = None  # whether the system held all that it did not retrieve
    store_is_shown: bool = True  # False for a question that was asked before the system's memories were read


@dataclass
class Traces:
    """The traces of a run by question id, and how they were found."""

    by_id: dict[str, Trace] = field(default_factory=dict)
    estimated: bool = False  # some memories were matched to turns by their words
    from_gold: bool = False  # the turns that contain the gold stand for the evidence
    has_memories: bool = False
    complete: bool = True  # False if the turns were needed and not at hand


class _Memory(NamedTuple):
    text: str
    sources: Sequence[str] | None


def trace_evidence(run: RunFolder, rows: Sequence[Scored], dataset: Callable[[], Dataset | None]) -> Traces:
    """Trace the evidence of a run's scored questions. `dataset` is called only if the run folder is not enough."""
    built_in = not run.config.answering.system.method
    if built_in and any(row.answer.evidence_recall is not None for row in rows):
        return Traces({row.answer.id: Trace(row.answer.evidence_recall) for row in rows})
    by_episode = defaultdict(list)
    for row in rows:
        by_episode[row.answer.episode].append(row)
    lines = {
        line["episode"]: line
        for line in (run.context_lines() if (run.path / CONTEXTS).is_file() else ())
        if line["episode"] in by_episode and (line["contexts"] or "memories" in line)
    }
    traces = Traces(has_memories=any("memories" in line for line in lines.values()))
    cited = _cites_turns(list(lines.values()), rows)
    source = dataset() if lines and not cited else None
    traces.complete = cited or source is not None
    traces.from_gold = source is not None and not any(entry.has_evidence for entry in source.entries)
    for line, episode in _with_episodes(lines, source.all_episodes() if source else ()):
        questions = {question.id: question for question in episode.questions} if episode else {}
        by_cut = defaultdict(list)
        for row in by_episode[line["episode"]]:
            by_cut[question.after if (question := questions.get(row.answer.id)) else None].append(row)
        for cut, same in by_cut.items():
            tracer = _EpisodeTracer(line, episode, cut, verbatim=built_in, cited=cited)
            for row in same:
                if not traces.from_gold or not row.passed:  # the search for a gold is slow, and gives no recall
                    trace = tracer.by_gold(row.answer) if traces.from_gold else tracer.by_evidence(row.answer)
                    traces.by_id[row.answer.id] = replace(trace, store_is_shown=tracer.sees_all)
            traces.estimated |= tracer.estimated
    return traces


def _cites_turns(lines: Sequence[dict[str, Any]], rows: Sequence[Scored]) -> bool:
    """Tell whether every passage and memory names its sources, by ids that are known to be the dataset's."""
    retrieved = [ids for line in lines for ids in line.get("sources") or [None] * len(line["passages"])]
    held = [memory.get("sources") for line in lines for memory in line.get("memories", ())]
    evidence = {id for row in rows for id in row.answer.evidence or ()}
    return (
        all(retrieved + held)
        and all(any(evidence.intersection(ids) for ids in each) for each in (retrieved, held) if each)
        and bool(evidence)
    )


def _with_episodes(
    lines: dict[str, dict[str, Any]], episodes: Iterable[Episode]
) -> Iterator[tuple[dict[str, Any], Episode | None]]:
    """Yield each line of contexts.jsonl with its episode, of which only one is in memory at a time."""
    left = dict(lines)
    for episode in episodes:
        if line := left.pop(episode.id, None):
            yield line, episode
        if not left:
            break
    yield from ((line, None) for line in left.values())


class _EpisodeTracer:
    """Traces an episode's questions that end at one cut. Without the episode it has only the system's sources."""

    def __init__(
        self, line: dict[str, Any], episode: Episode | None, cut: str | None, *, verbatim: bool, cited: bool
    ) -> None:
        self._contexts, self._verbatim, self._cited = line["contexts"], verbatim, cited
        self._turns = episode.history.until(cut).turns if episode else ()
        self.sees_all = not episode or len(self._turns) == len(episode.history.turns)
        self._questions = {question.id: question for question in episode.questions} if episode else {}
        self._passages = list(map(_Memory, line["passages"], line.get("sources") or [None] * len(line["passages"])))
        held = line.get("memories") if self.sees_all else None  # they may come from later turns
        self._memories = None if held is None else [_Memory(each["text"], each.get("sources")) for each in held]
        self.estimated = False

    def by_evidence(self, answer: Answer) -> Trace:
        """Trace the turns that the dataset names, all of which are needed."""
        question = self._questions.get(answer.id)
        same = question and normalized(question.text) == normalized(answer.question)
        evidence = set(answer.evidence or (question.evidence if question and same else ()))
        context = self._context(answer)
        shown = None if context is None else self._turn_ids(context)
        if not evidence or (shown is None and context is not None):
            return Trace(1.0 if answer.evidence_recall == 1 else None)  # less may only mean that it was reworded
        missed = evidence - (shown or set())
        retrieved = None if shown is None else 1 - len(missed) / len(evidence)
        return Trace(retrieved, None if self._held is None else missed <= self._held)

    def by_gold(self, answer: Answer) -> Trace:
        """Trace the turns that contain the gold, any one of which is enough."""
        golds = [gold for gold in answer.golds if words(gold) not in (["yes"], ["no"])]  # any turn may say those
        holders = {
            turn.id
            for gold in ([] if answer.grading.get("abstention") else golds)
            for needed in [[word for word in words(gold) if len(word) > 3 and word.isascii() and word.isalpha()]]
            for turn, text in zip(self._turns, self._lowered, strict=True)
            if all(word in text for word in needed) and contains(turn.text, gold)  # the first test is only for speed
        }
        if not holders:
            return Trace()

        def shows(memories: Sequence[_Memory]) -> bool:
            if any(contains(memory.text, gold) for memory in memories for gold in golds):
                return True
            return not self._verbatim and not holders.isdisjoint(self._turn_ids(memories) or ())

        context = self._context(answer)
        return Trace(
            None if context is None else float(shows(context)),
            None if self._memories is None else shows(self._memories),
        )

    def _context(self, answer: Answer) -> list[_Memory] | None:
        return None if answer.context is None else [self._passages[at] for at in self._contexts[answer.context]]

    def _turn_ids(self, memories: Sequence[_Memory]) -> set[str] | None:
        """Return the turns that these memories came from, or None if that needs turns which are not at hand."""
        found: set[str] = set()
        for memory in memories:
            named = memory.sources
            if named is not None and self._turns:
                named = self._quotes.sources(memory.text, named)
            if named is not None and (self._turns or self._cited):
                found.update(named)
            elif not self._turns:
                return None
            else:
                match = self._matcher.match(memory.text)
                found |= match.turn_ids
                self.estimated |= match.estimated
        return found

    @cached_property
    def _held(self) -> set[str] | None:
        return None if self._memories is None else self._turn_ids(self._memories)

    @cached_property
    def _quotes(self) -> Quotes:
        return Quotes(self._turns)

    @cached_property
    def _matcher(self) -> TurnMatcher:
        return TurnMatcher(self._turns)

    @cached_property
    def _lowered(self) -> list[str]:
        return [normalized(turn.text) for turn in self._turns]
