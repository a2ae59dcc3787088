"""Reads exported chat logs, or a benchmark's histories, as each user's conversations in order of date."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from memtrial.datasets.base import Dataset
from memtrial.datasets.file import cell_text
from memtrial.datasets.locomo import Locomo
from memtrial.datasets.longmemeval import LongMemEval
from memtrial.datasets.planting import day_of
from memtrial.datasets.probes.layouts import PAGE, Column, LogFile, LogLayout
from memtrial.datasets.probes.messages import (
    ASSISTANT,
    ROLES,
    USER,
    Utterance,
    listed_messages,
    role_of,
    text_of,
    traced_messages,
)
from memtrial.datasets.probes.sessions import Row, join_messages, join_requests
from memtrial.errors import UsageError
from memtrial.io.console import counted
from memtrial.io.dates import parse_date
from memtrial.io.file_kinds import kind_of
from memtrial.io.json_rows import json_rows
from memtrial.io.rows import composed, lower_keys, row_errors

MADE_UP_USERS = 8  # enough episodes for an interval
_FIRST_DAY = datetime(2024, 1, 1, 9)  # of a user whose logs have no dates


class Conversation(NamedTuple):
    time: datetime
    utterances: Sequence[Utterance]

    @property
    def text(self) -> str:
        return "\n".join(utterance.text for utterance in self.utterances)


class Logs(NamedTuple):
    by_user: dict[str, list[Conversation]]  # sorted, so that the order of dated rows changes nothing
    summary: list[str]  # what was read and what was left out, with no text or id from the logs


@dataclass
class LogReader:
    """Reads one file, and counts what it leaves out."""

    file: LogFile
    leave_out: Collection[str]
    user_speakers: Collection[str]
    made_up_users: int = MADE_UP_USERS
    _speakers: set[str] = field(default_factory=set)
    _left_out: Counter[tuple[str, str]] = field(default_factory=Counter)  # by a noun and the words after it

    def read(self, source: LogLayout | Dataset) -> Logs:
        join: Callable[[Iterable[Row]], list[Row]]
        if isinstance(source, LogLayout):
            title, rows = source.title, self._table_rows(source)
            join = join_requests if "messages" in source.fields else join_messages
        else:
            title, rows, join = f"a {source.name} file", _benchmark_rows(source), list
        if not (conversations := join(filter(None, map(self._spoken, rows)))):
            raise UsageError(f"{self.file.path} holds no message, apart from those of the roles in dataset.leave_out.")
        if absent := [name for name in self.user_speakers if _folded(name) not in self._speakers]:
            raise UsageError(f"dataset.user_speakers: nobody in {self.file.path} speaks as {absent[0]!r}.")
        by_user, dealing = self._by_user(conversations, personal=isinstance(source, LogLayout) and source.personal)
        kept = [row for rows in by_user.values() for row in rows]
        left_out = ", ".join(counted(n, noun) + why for (noun, why), n in sorted(self._left_out.items()) if n)
        summary = [
            f"{title}: {counted(len(by_user), 'user')}, {counted(len(kept), 'conversation')}, "
            f"{counted(sum(len(row.utterances) for row in kept), 'message')}, {_dates(kept)}",
            *dealing,
            f"Left out: {left_out or 'nothing'}",
        ]
        return Logs({user: _in_order(by_user[user]) for user in sorted(by_user)}, summary)

    def _table_rows(self, layout: LogLayout) -> Iterator[Row]:
        for number, fields in self.file.rows(layout):
            if fields is None:
                self._left_out["step", " inside a trace"] += 1
                continue
            with row_errors(self.file.path, number, PAGE):
                row = _row(fields)
            yield row

    def _spoken(self, row: Row) -> Row | None:
        """Return the row with each speaker's role, and without the messages that are empty or to be left out."""
        unwanted, kept = {role_of(role).casefold() for role in self.leave_out}, []
        for speaker, text in row.utterances:
            if (role := role_of(speaker).casefold()) in unwanted:
                self._left_out[f"{role} message", ""] += 1
            elif text.strip():
                kept.append(Utterance(self._role(speaker), text))
            else:
                self._left_out["message", " with no text"] += 1
        self._left_out["row", " with no chat"] += not row.utterances
        return row._replace(utterances=kept) if kept else None

    def _role(self, speaker: str) -> str:
        self._speakers.add(name := _folded(speaker))
        if name in map(_folded, self.user_speakers):
            return USER
        return ASSISTANT if self.user_speakers and role_of(speaker) not in ("system", "tool") else role_of(speaker)

    def _by_user(self, rows: list[Row], *, personal: bool) -> tuple[dict[str, list[Row]], list[str]]:
        """Return each user's conversations, and a sentence if the users are made up."""
        by_user = defaultdict(list)
        for row in rows:
            by_user[row.user].append(row)
        if by_user.keys() - {""}:
            self._left_out["conversation", " with no user"] += len(by_user.pop("", []))
        by_user.update({user: self._with_a_user(user, theirs) for user, theirs in by_user.items()})
        if len(by_user) > 1 or not (personal or "" in by_user):
            return by_user, []
        (rows,) = by_user.values()
        if all(row.time for row in rows):
            rows.sort(key=lambda row: row.time or _FIRST_DAY)
        users = min(self.made_up_users, len(rows))
        whose = "are one person's" if personal else "name no user (dataset.columns.user=HEADING)"
        dealt = {f"{number:06}": rows[number::users] for number in range(users)}
        return dealt, [f"The logs {whose}, so their conversations are dealt to {counted(users, 'made-up user')}"]

    def _with_a_user(self, user: str, rows: list[Row]) -> list[Row]:
        """Where speakers have names and none has the user's role, find the one who must be the user, or refuse."""
        speakers = dict.fromkeys(each.speaker for row in rows for each in row.utterances)
        names = {speaker: _folded(speaker) for speaker in speakers if speaker not in ROLES}
        if USER in speakers or not names:
            return rows
        is_alone = len({*names.values()}) == 1 and ASSISTANT in speakers
        if not is_alone and _folded(user) not in names.values():
            raise UsageError(
                f"{self.file.path}: it is not clear which of the speakers {', '.join(map(repr, [*speakers][:10]))} is "
                "the user. Name all who are, with dataset.user_speakers=[NAME,…]."
            )
        roles = {speaker: USER if is_alone or name == _folded(user) else ASSISTANT for speaker, name in names.items()}
        return [
            row._replace(utterances=[Utterance(roles.get(by, by), text) for by, text in row.utterances]) for row in rows
        ]


def benchmark_in(path: Path) -> Dataset | None:
    """Return the benchmark in whose layout the file is, if any."""
    first = next(json_rows(path), None) if kind_of(path) == "json" else None
    keys = lower_keys(first).keys() if isinstance(first, dict) else set()
    if {"conversation", "qa"} <= keys:
        return Locomo(name="locomo", path=str(path))
    return LongMemEval(name="longmemeval", path=str(path), upstream={}) if "haystack_sessions" in keys else None


def _row(fields: dict[Column, Any]) -> Row:
    user, session, date = (cell_text(fields.get(name), name) for name in ("user", "session", "date"))
    if "messages" not in fields:
        if not (role := cell_text(fields["role"], "role")):
            raise ValueError("the role is empty")
        utterances = [Utterance(role, text_of(fields["text"]))]
    elif "reply" in fields:
        request, reply = traced_messages(fields["messages"], USER), traced_messages(fields["reply"], ASSISTANT)
        # An agent's output is often its whole state, with the request in it.
        utterances = reply if any(role_of(each.speaker) == USER and each.text for each in reply) else request + reply
    else:
        utterances, first_date = listed_messages(fields["messages"])
        date = date or first_date
    return Row(composed(user), session, _in_utc(parse_date(date)) if date else None, utterances)


def _benchmark_rows(benchmark: Dataset) -> Iterator[Row]:
    for episode in benchmark.read():
        turns = {turn.id: turn for turn in episode.history.turns}
        # Where two people talk, either will do as the user.
        speakers = [turn.speaker for turn in episode.history.turns]
        user = next((speaker for speaker in speakers if role_of(speaker) == USER), speakers[0] if speakers else "")
        roles = {each: role_of(each) if role_of(each) in ROLES else ASSISTANT for each in speakers} | {user: USER}
        # In a transcript, only the heading of a session shows no turn.
        for has_turns, lines in groupby(episode.history.transcript, lambda line: bool(line.turn_ids)):
            if has_turns:
                session = [turns[line.turn_ids[0]] for line in lines]
                time = _in_utc(time) if (time := session[0].time) else None
                yield Row(episode.id, "", time, [Utterance(roles[turn.speaker], turn.text) for turn in session])


def _in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def _in_order(rows: list[Row]) -> list[Conversation]:
    """Sort by date. A conversation with no date stays after the one that is before it in the file."""
    if not (known := [row.time for row in rows if row.time]):
        return [Conversation(_FIRST_DAY + timedelta(days=days), row.utterances) for days, row in enumerate(rows)]
    conversations, last = [], known[0]
    for row in rows:
        conversations.append(Conversation(last := row.time or last, row.utterances))
    return sorted(conversations, key=lambda conversation: conversation.time)


def _dates(rows: Iterable[Row]) -> str:
    if not (times := [row.time for row in rows if row.time]):
        return f"no dates, so one a day from {day_of(_FIRST_DAY)}"
    return " to ".join(dict.fromkeys((day_of(min(times)), day_of(max(times)))))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()
