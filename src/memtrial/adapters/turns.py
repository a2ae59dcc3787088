"""A history in the pieces that adapters send."""

from collections.abc import Iterator
from datetime import timedelta

from memtrial.adapters.memories import with_date
from memtrial.records import History, Turn

_PAUSE = timedelta(minutes=30)


def sessions(history: History) -> Iterator[list[Turn]]:
    """Runs of turns with no long pause or change of day. Each chunk of a document stands alone."""
    session: list[Turn] = []
    for turn in history.turns:
        if session and not _continues(session[-1], turn):
            yield session
            session = []
        session.append(turn)
    if session:
        yield session


def batches(history: History, size: int) -> Iterator[list[Turn]]:
    """At most `size` turns, all of one session, so that one date holds for them."""
    for session in sessions(history):
        yield from (session[start : start + size] for start in range(0, len(session), size))


def spoken(turn: Turn) -> str:
    return f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text


def dated(turn: Turn) -> str:
    """A turn as it reads away from its session."""
    return with_date(spoken(turn), turn.time)


def _continues(last: Turn, turn: Turn) -> bool:
    if last.time and turn.time:
        return abs(turn.time - last.time) < _PAUSE and turn.time.date() == last.time.date()
    return bool(turn.speaker) and last.time == turn.time
