"""A history as the dated sessions that a model is given."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from memtrial.adapters import turns
from memtrial.io.text import CHARACTERS_PER_TOKEN
from memtrial.records import History, Turn

_LONGEST_PART = 8192 * CHARACTERS_PER_TOKEN


def sessions(given: Sequence[Turn]) -> Iterator[list[Turn]]:
    """Yield the dataset's sessions, day by day. Where it has none, a pause ends one. A document is one session."""
    for (number, _), run in groupby(given, lambda turn: (turn.session, turn.time and turn.time.date())):
        day = list(run)
        yield from turns.sessions(History(tuple(day), ())) if number is None and day[0].speaker else [day]


def parts(given: Sequence[Turn]) -> Iterator[str]:
    """Yield each session as text, under its date. A long one comes in several parts, each of whole turns."""
    for session in sessions(given):
        heading = [f"Date: {time.day} {time:%B %Y}"] if (time := session[0].time) else []
        lines, size = list[str](), 0
        for line in map(turns.spoken, session):
            if lines and size + len(line) > _LONGEST_PART:
                yield "\n".join(heading + lines)
                lines, size = [], 0
            lines.append(line)
            size += len(line)
        yield "\n".join(heading + lines)
