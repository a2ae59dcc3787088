"""Builds the data of the report's question browser, with each answer and passage stored once."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

from memtrial.analysis.matching import match, same_question
from memtrial.analysis.metrics import question_frame, verdicts_by_question
from memtrial.diagnosis.classes import Diagnosis
from memtrial.pins import UnavailableError
from memtrial.protocols import benchmark_of
from memtrial.records import Answer
from memtrial.report.contexts import ContextReader, Excerpt
from memtrial.results.run_folder import CONTEXTS, RunFolder


class Call(NamedTuple):
    """A call of a tool by the model."""

    tool: str
    arguments: str
    passages: int | None  # that it returned; None if that is not known
    error: str | None


class Cell(NamedTuple):
    """One run's answer to one question."""

    answer: int | None  # among the texts
    status: str
    passed: int | None
    verdicts: list[float | None]
    context: int | None  # among the contexts
    passages: int | None
    recall: float | None
    cut_off: int
    cause: str | None
    golds: list[str] | None  # if they are not the question's
    calls: list[Call] | None  # of tools, in order


class Row(NamedTuple):
    """One question."""

    key: str  # in the page's address
    id: str
    dataset: str
    category: str
    text: str
    golds: list[str]
    cells: list[Cell | None]  # by run


class Questions:
    """The questions of some runs, lined up. `data` gives them as lists, with the names of their fields once."""

    def __init__(
        self, diagnoses: Mapping[RunFolder, Diagnosis], datasets: Mapping[RunFolder, str], *, download: bool
    ) -> None:
        self._texts: dict[str, int] = {}
        self._contexts: dict[tuple[Any, ...], int] = {}
        self._firsts: list[Answer] = []  # of each question, from the first run that has it
        self._rows: list[Row] = []
        self._corrections: dict[int, list[str]] = {}  # by place: the corrected gold and its source
        self._places: dict[RunFolder, dict[str, int]] = {}
        reader, uses = ContextReader(download=download), Counter[str]()
        for column, (run, diagnosis) in enumerate(diagnoses.items()):
            places = _places(run.answers, self._firsts)
            self._places[run] = {answer.id: place for answer, place in zip(run.answers, places, strict=True)}
            new = self._firsts[len(self._rows) :]
            for first in new:
                uses[first.id] += 1  # two datasets may number their questions alike
                key = first.id if uses[first.id] == 1 else f"{first.id}~{uses[first.id]}"
                cells: list[Cell | None] = [None] * len(diagnoses)
                self._rows.append(
                    Row(key, first.id, datasets[run], first.category, first.question, _golds(first), cells)
                )
            for place, cell in zip(places, self._cells(run, diagnosis, reader.excerpts(run)), strict=True):
                self._rows[place].cells[column] = cell
            self._correct(run, [answer for answer in run.answers if self._has_own_gold(run, answer)] + new)

    def key_of(self, run: RunFolder, id: str) -> str:
        """Return what names one of a run's questions in the page's address."""
        return self._rows[self._places[run][id]].key

    @property
    def data(self) -> dict[str, Any]:
        return {
            "fields": {"question": Row._fields, "cell": Cell._fields, "call": Call._fields},
            "questions": self._rows,
            "corrections": self._corrections,
            "contexts": list(self._contexts),
            "texts": list(self._texts),
        }

    def _cells(self, run: RunFolder, diagnosis: Diagnosis, excerpts: Mapping[str, Excerpt]) -> Iterator[Cell]:
        statuses, verdicts = question_frame(run.answers, run.scores)["status"], verdicts_by_question(run.scores)
        passed = {row.answer.id: int(row.passed) for row in diagnosis.arm.rows}
        used_tools = any(answer.tool_calls for answer in run.answers) and (run.path / CONTEXTS).is_file()
        sizes = {
            line["episode"]: list(map(len, line["contexts"])) for line in (run.context_lines() if used_tools else ())
        }
        for answer, status in zip(run.answers, statuses, strict=True):
            excerpt = excerpts.get(answer.id)
            yield Cell(
                answer=None if answer.answer is None else self._text(answer.answer),
                status=status,
                passed=passed.get(answer.id),
                verdicts=[_short(verdict.score) for verdict in verdicts[answer.id]],
                context=self._context(excerpt) if excerpt else None,
                passages=answer.passages,
                recall=_short(answer.evidence_recall),
                cut_off=int(answer.cut_off),
                cause=diagnosis.classes.get(answer.id),
                golds=_golds(answer) if self._has_own_gold(run, answer) else None,
                calls=[_call(call, sizes.get(answer.episode)) for call in answer.tool_calls or ()] or None,
            )

    def _has_own_gold(self, run: RunFolder, answer: Answer) -> bool:
        return bool(answer.golds) and answer.golds != self._firsts[self._places[run][answer.id]].golds

    def _correct(self, run: RunFolder, answers: Sequence[Answer]) -> None:
        """Note the correction of each faulty gold among these answers. The audit says so if the list is not at hand."""
        if answers and (key := benchmark_of(run.config.dataset.name, run.config.dataset.target).answer_key):
            with suppress(UnavailableError):
                for id, gold in key.corrections(answers).items():
                    self._corrections[self._places[run][id]] = [gold, key.source]

    def _text(self, text: str) -> int:
        return self._texts.setdefault(text, len(self._texts))

    def _context(self, excerpt: Excerpt) -> int:
        """Number a context. After what was sought, each item is a text, a text with marks, or minus a gap's length."""
        items: list[Any] = [excerpt.sought]
        expected = 0
        for position, text, marks in excerpt.pieces:
            items += [expected - position] if position > expected else []
            items.append((self._text(text), *marks) if marks else self._text(text))
            expected = position + 1
        return self._contexts.setdefault(tuple(items), len(self._contexts))


def _call(call: Mapping[str, Any], context_sizes: Sequence[int] | None) -> Call:
    passages = context_sizes[call["context"]] if context_sizes and "context" in call else None
    return Call(call["tool"], call["arguments"], passages, call.get("error"))


def _places(answers: Sequence[Answer], firsts: list[Answer]) -> list[int]:
    """Return the index of each answer's question in `firsts`, which gains those that it lacks."""
    exact = {(first.id, first.question): place for place, first in enumerate(firsts)}
    places = [exact.get((answer.id, answer.question)) for answer in answers]
    taken = set(places)
    if None in taken:  # an imported run may number or word the same questions differently
        for at, place in enumerate(match(answers, firsts)):
            if (
                places[at] is None
                and place is not None
                and place not in taken
                and same_question(answers[at], firsts[place])
            ):
                places[at] = place
                taken.add(place)
    added = count(len(firsts))
    firsts += [answer for answer, place in zip(answers, places, strict=True) if place is None]
    return [next(added) if place is None else place for place in places]


def _golds(answer: Answer) -> list[str]:
    return list(dict.fromkeys(answer.golds))


def _short(value: float | None) -> float | None:
    return None if value is None else int(value) if value in (0, 1) else round(value, 4)
