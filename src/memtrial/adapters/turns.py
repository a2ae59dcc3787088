"""A history in the pieces that adapters send."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from datetime import timedelta
from itertools import accumulate

from memtrial.adapters.memories import people, with_date
from memtrial.records import History, Passage, Turn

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


def sessions_by_person(
    earlier: Sequence[Turn], further: History, known: Collection[str]
) -> Iterator[tuple[str, Iterator[tuple[int, list[Turn]]]]]:
    """Yield the numbered sessions that each person's store lacks. One who is not yet `known` lacks them all."""
    whole = History((*earlier, *further.turns), ())
    for person in people(whole):
        yield person, enumerate(sessions(further), len(earlier)) if person in known else enumerate(sessions(whole))


def chunk_sources(lines: Sequence[Passage], chunks: Sequence[str]) -> list[list[str]]:
    """Return the turns of which each chunk of these lines holds a part."""
    text, sources, start = "\n".join(line.text for line in lines), [], -1
    ends = list(accumulate(len(line.text) + 1 for line in lines))
    for chunk in chunks:
        start = text.index(chunk, start + 1)
        held = lines[bisect_right(ends, start) : bisect_right(ends, start + len(chunk) - 1) + 1]
        sources.append([turn for line in held for turn in line.turn_ids])
    return sources


def spoken(turn: Turn) -> str:
    return f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text


def dated(turn: Turn) -> str:
    """A turn as it reads away from its session."""
    return with_date(spoken(turn), turn.time)


def _continues(last: Turn, turn: Turn) -> bool:
    if last.time and turn.time:
        return abs(turn.time - last.time) < _PAUSE and turn.time.date() == last.time.date()
    return bool(turn.speaker) and last.time == turn.time
