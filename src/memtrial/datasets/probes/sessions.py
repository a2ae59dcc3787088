"""Joins the rows of a log into conversations. Rows of different days are never joined."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import dropwhile
from typing import NamedTuple

from memtrial.datasets.probes.messages import ASSISTANT, USER, Utterance


class Row(NamedTuple):
    user: str  # empty if the row names none, as is the session
    session: str
    time: datetime | None
    utterances: list[Utterance]


def join_messages(rows: Iterable[Row]) -> list[Row]:
    """Join rows that hold one message each. With no session named, a user's messages of one day are one."""
    return [same[0]._replace(utterances=[each for row in same for each in row.utterances]) for same in _grouped(rows)]


def join_requests(rows: Iterable[Row]) -> list[Row]:
    """Join rows that may each repeat the chat so far.

    With no session named, a dated row continues an earlier one only if it repeats all of it and adds to it.
    """
    conversations = []
    for same in _grouped(rows):
        if same[0].session:
            conversations.append(same[0]._replace(utterances=_without_repeats([row.utterances for row in same])))
            continue
        by_opening: dict[Utterance, list[Utterance]] = {}
        for row in same:
            so_far = by_opening.get(row.utterances[0], []) if row.time else []
            if 0 < len(so_far) < len(row.utterances) and row.utterances[: len(so_far)] == so_far:
                so_far[:] = row.utterances
            else:
                by_opening[row.utterances[0]] = row.utterances
                conversations.append(row)
    return conversations


def _grouped(rows: Iterable[Row]) -> list[list[Row]]:
    """Group the rows by user, session and day, each group in order of time."""
    rows = list(rows)
    users = defaultdict(set)
    for row in rows:
        if row.session and row.user and not _is_reply(row):
            users[row.session].add(row.user)
    groups = defaultdict(list)
    day, last = None, None
    for row in rows:
        # A help desk may name its agent in a reply's row, and a tracer names a user only once they have signed in.
        user = next(iter(named)) if len(named := users[row.session]) == 1 else row.user
        day = row.time.date() if row.time else day if last == (user, row.session) else None
        last = user, row.session
        groups[user, row.session, day].append(row._replace(user=user))
    for same in groups.values():
        if all(row.time for row in same):
            same.sort(key=lambda row: (row.time, len(row.utterances)))
    return list(groups.values())


def _is_reply(row: Row) -> bool:
    return all(each.speaker == ASSISTANT for each in row.utterances)


def _without_repeats(requests: list[list[Utterance]]) -> list[Utterance]:
    """Return a session's messages once each, whether its requests carry all of the chat so far, a part, or none."""
    chat: list[Utterance] = []
    seen: set[Utterance] = set()
    asked_before: list[Utterance] = []
    reply_at = 0  # in the chat, of the reply to the last request
    for messages in requests:
        asked = max((n for n, each in enumerate(messages, 1) if each.speaker == USER), default=0)
        if len(messages) >= len(chat) and messages[: len(chat)] == chat:
            new = messages[len(chat) :]
        elif asked > reply_at + 1 and messages[:reply_at] == chat[:reply_at] and messages[reply_at].speaker != USER:
            new = messages[reply_at:]  # the last reply as the user was shown it, in place of the raw output
            del chat[reply_at:]
        elif asked > 1 and messages[:asked] == asked_before:  # a retry, whose reply replaces the earlier one
            new = messages[asked:]
            del chat[reply_at:]
        else:
            history = messages[: max(asked - 1, 0)]
            new = [*dropwhile(seen.__contains__, history), *messages[len(history) :]]
        chat += new
        seen.update(new)
        asked_before, reply_at = messages[:asked], len(chat) - len(messages[asked:])
    return chat
