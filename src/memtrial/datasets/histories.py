"""Builds the histories of chats and of documents, for every dataset that has no layout of its own."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple, Self

from pydantic import model_validator

from memtrial.datasets.base import Dataset
from memtrial.errors import UsageError
from memtrial.io.dates import parse_date
from memtrial.io.text import chunk_text
from memtrial.parts import Count, Index
from memtrial.records import History, Passage, Turn


class Session(NamedTuple):
    date: str | None  # as written, or empty if it has none; None for a chat that is not divided into sessions
    turns: list[Turn]


class Documents(Dataset):
    """A dataset whose contexts may be plain text, which retrieval systems get in chunks."""

    chunk_tokens: Count
    chunk_overlap: Index

    @model_validator(mode="after")
    def _chunks_advance(self) -> Self:
        chunk_text("", self.chunk_tokens, self.chunk_overlap)
        return self

    def document(self, text: str) -> History:
        chunks = chunk_text(text, self.chunk_tokens, self.chunk_overlap)
        return History(tuple(Turn(str(n), "", chunk, None) for n, chunk in enumerate(chunks)), (Passage(text),))


def chat(sessions: Iterable[Session]) -> History:
    turns, transcript = [], []
    for number, session in enumerate(sessions, 1):
        if session.date is not None:
            transcript.append(Passage(f"=== Session {number}{session.date and f' ({session.date})'} ==="))
        turns += [
            Turn(turn.id, turn.speaker, turn.text, turn.time, None if session.date is None else number)
            for turn in session.turns
        ]
        for turn in session.turns:
            clock = f"[{turn.time:%H:%M}] " if turn.time and turn.time != session.turns[0].time else ""
            transcript.append(Passage(f"{clock}{turn.speaker}: {turn.text}", (turn.id,)))
    return History(tuple(turns), tuple(transcript))


def chat_history(turns: Iterable[Turn], dates: Sequence[str | None] = ()) -> History:
    """Lay turns out as a history. Those that name no session make one for each day.

    `dates` has each turn's time as its source wrote it, for the headings.
    """
    turns = list(turns)
    written = dates or [f"{turn.time:%Y-%m-%d %H:%M}" if turn.time else None for turn in turns]
    if repeated := [id for id, count in Counter(turn.id for turn in turns).items() if count > 1]:
        raise UsageError(f"Several turns of one history have the id {repeated[0]!r}. Give each an id of its own.")

    def session_of(pair: tuple[Turn, object]) -> object:
        turn, _ = pair
        return turn.session if turn.session is not None else turn.time and turn.time.date()

    sessions = []
    for key, group in groupby(zip(turns, written, strict=True), session_of):
        same = list(group)
        date = next((date for _, date in same if date), "")
        sessions.append(Session(None if key is None else date, [turn for turn, _ in same]))
    return chat(sessions)


def with_date(question: str, date: str | None) -> str | None:
    return f"{question}\nCurrent date: {date}" if date else None


def session_time(written: str | None, layout: str) -> datetime | None:
    """Parse a session's date, in the benchmark's own `strptime` layout or as a user's file may write it."""
    if not (text := (written or "").strip()) or text == "Unknown":
        return None
    try:
        return datetime.strptime(text, layout)
    except ValueError:
        return parse_date(text)
