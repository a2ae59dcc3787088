"""Chooses what the page shows of each context: all of a short one, and of a long one the evidence in its place."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from memtrial.diagnosis.source import open_dataset
from memtrial.errors import UsageError
from memtrial.records import Answer, Turn
from memtrial.results.run_folder import CONTEXTS, RunFolder

# In characters. A context is shown up to the first, or up to less where a run's would come to more than the second.
_MOST_A_CONTEXT, _MOST_A_RUN, _LEAST_A_CONTEXT = 16_000, 1_200_000, 200
_NEIGHBOURS = 2  # passages on each side of a marked one
_MOST_GOLDS_MARKED = 5
_HEADING = re.compile(r"=== Session .{1,100} ===")

Span = tuple[int, int]
Evidence = Mapping[tuple[str, str], Sequence[Turn]]  # by a question's id and text


class Piece(NamedTuple):
    """A passage, or a part of one."""

    position: int  # in its context
    text: str
    marks: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Excerpt:
    """What is shown of one question's context."""

    pieces: list[Piece]
    sought: Literal["evidence", "gold"]  # the gold stands in where the evidence cannot be found by its words


class ContextReader:
    """Reads the contexts of runs. A run folder holds no turns, so each dataset at hand is read once for them."""

    def __init__(self, *, download: bool) -> None:
        self._download = download
        self._evidence: dict[str | None, Evidence] = {}

    def excerpts(self, run: RunFolder) -> dict[str, Excerpt]:
        """Return an excerpt for each question that has a context, by id."""
        if not (run.path / CONTEXTS).is_file() or all(answer.context is None for answer in run.answers):
            return {}
        by_episode: dict[str, list[Answer]] = {}
        for answer in run.answers:
            by_episode.setdefault(answer.episode, []).append(answer)
        evidence, room = self._evidence_of(run), _MOST_A_CONTEXT
        built_in = not run.config.answering.system.method
        found = {
            id: _fitted(excerpt, room)
            for line in run.context_lines()
            for id, excerpt in _marked(line, by_episode.get(line["episode"], []), evidence, quotes=built_in)
        }
        while room > _LEAST_A_CONTEXT and _size(found) > _MOST_A_RUN:
            room = room * 3 // 4
            found = {id: _fitted(excerpt, room) for id, excerpt in found.items()}
        return found

    def _evidence_of(self, run: RunFolder) -> Evidence:
        key = run.config.dataset.sha256
        if key not in self._evidence and any(answer.passages for answer in run.answers):
            with suppress(UsageError):  # the page says that the gold stands in
                self._evidence[key] = {
                    (question.id, question.text): [turns[id] for id in question.evidence if id in turns]
                    for episode in open_dataset(run, download=self._download).all_episodes()
                    for turns in [{turn.id: turn for turn in episode.history.turns}]
                    for question in episode.questions
                }
        return self._evidence.get(key, {})


def _size(excerpts: Mapping[str, Excerpt]) -> int:
    return sum(map(len, {piece.text for excerpt in excerpts.values() for piece in excerpt.pieces}))


def _marked(
    line: dict[str, Any], answers: Sequence[Answer], evidence: Evidence, *, quotes: bool
) -> Iterator[tuple[str, Excerpt]]:
    """Yield each whole context of one episode, marked. `quotes` says that the system gives turns word for word."""
    passages: list[str] = line["passages"]
    sources = line.get("sources") or [None] * len(passages)

    @cache
    def quoting(text: str) -> dict[int, Span]:
        starts = {number: passage.find(text) for number, passage in enumerate(passages) if text and text in passage}
        return {number: (start, start + len(text)) for number, start in starts.items()}

    @cache  # the questions of an episode often share one long context
    def unmarked(context: int) -> list[Piece]:
        return [Piece(at, passages[number]) for at, number in enumerate(line["contexts"][context])]

    for answer in (answer for answer in answers if answer.context is not None):
        numbers, turns = line["contexts"][answer.context], evidence.get((answer.id, answer.question), ())
        marks: dict[int, list[Span]] = {}
        for turn in turns:
            for number, span in quoting(turn.text.strip()).items():
                marks.setdefault(number, []).append(span)
        ids = {*(answer.evidence or ()), *(turn.id for turn in turns)}
        for number in numbers:
            if sources[number] and not ids.isdisjoint(sources[number]):
                marks.setdefault(number, [(0, len(passages[number]))])
        traceable = (ids and all(sources[number] is not None for number in numbers)) or (turns and quotes)
        known = traceable or not marks.keys().isdisjoint(numbers)
        if not known:
            marks = _holding_gold(answer, numbers, passages)
        pieces = [
            piece._replace(marks=tuple(sorted(marks[number]))) if number in marks else piece
            for piece, number in zip(unmarked(answer.context), numbers, strict=True)
        ]
        yield answer.id, Excerpt(pieces, "evidence" if known else "gold")


def _holding_gold(answer: Answer, numbers: Sequence[int], passages: Sequence[str]) -> dict[int, list[Span]]:
    golds = [gold.strip() for gold in answer.golds if gold.strip().lower() not in ("", "yes", "no")]
    pattern = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(map(re.escape, golds))})(?![a-z0-9])", re.IGNORECASE)
    marks: dict[int, list[Span]] = {}
    for number in numbers if golds else ():
        text = passages[number]
        # The first test is only for speed.
        if any(gold.lower() in text.lower() for gold in golds) and (found := pattern.search(text)):
            marks[number] = [found.span()]
            if len(marks) == _MOST_GOLDS_MARKED:
                break
    return marks


def _fitted(excerpt: Excerpt, room: int) -> Excerpt:
    """Cut an excerpt to about `room` characters: the marked passages, then their neighbours, or else its opening.

    A marked turn keeps its session's heading, which has its date, and has no neighbour from another session.
    """
    if all(size <= room for size in accumulate(len(piece.text) for piece in excerpt.pieces)):
        return excerpt
    marked = [piece for piece in excerpt.pieces if piece.marks] or excerpt.pieces[:1]
    kept = {piece.position: _window(piece, room // len(marked)) for piece in marked}
    room -= sum(len(piece.text) for piece in kept.values())
    headings = [piece for piece in excerpt.pieces if _HEADING.fullmatch(piece.text)]
    session = partial(bisect_right, [heading.position for heading in headings])
    steps = [side * step for step in range(1, _NEIGHBOURS + 1) for side in (-1, 1)]
    near = [at + step for step in steps for at in kept if session(at + step) == session(at)]
    kept = {headings[n - 1].position: headings[n - 1] for n in map(session, kept) if n} | kept
    others = {piece.position: piece for piece in excerpt.pieces if piece.position not in kept}
    for at in near if marked[0].marks else list(others):
        if piece := others.pop(at, None):
            if (room := room - len(piece.text)) < 0:
                break
            kept[at] = piece
    return replace(excerpt, pieces=sorted(kept.values()))


def _window(piece: Piece, room: int) -> Piece:
    """Cut a passage to about `room` characters around its marks, or to its start if it has none."""
    if len(piece.text) <= room:
        return piece
    share = room // max(1, len(piece.marks))
    text, marks, done = "", [], 0
    for start, end in piece.marks or [(0, 0)]:
        first = max(done, start - max(0, share - (end - start)) // 2)
        last = min(len(piece.text), first + share)
        text += " […] " if first > done else ""
        shift = len(text) - first
        if start < end:
            marks.append((start + shift, min(end, last) + shift))
        text, done = text + piece.text[first:last], last
    return Piece(piece.position, text + (" […]" if done < len(piece.text) else ""), tuple(marks))
