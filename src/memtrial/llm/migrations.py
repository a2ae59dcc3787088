"""What earlier releases left in the reply cache: the steps that bring it up to date, and what cannot be rewritten."""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from memtrial.llm.faults import CallError
from memtrial.llm.messages import Body, Reply
from memtrial.llm.provider import CHAT
from memtrial.llm.wire import FORMATS


def _create(db: sqlite3.Connection) -> None:
    db.execute("CREATE TABLE replies (key BLOB NOT NULL, reply BLOB NOT NULL)")
    db.execute("CREATE INDEX by_key ON replies (key)")


def _give_prices_times_and_records_a_place(db: sqlite3.Connection) -> None:
    """Format 1 kept a reply's price, and the mark of a discarded one, as replies under keys derived from its own."""
    for column in ("dollars REAL", "seconds REAL", "discarded INTEGER NOT NULL DEFAULT 0"):
        db.execute(f"ALTER TABLE replies ADD COLUMN {column}")
    db.execute("CREATE TABLE records (kind TEXT NOT NULL, key BLOB NOT NULL, record BLOB NOT NULL)")
    db.execute("CREATE INDEX records_by_key ON records (key)")
    db.execute("CREATE TABLE IF NOT EXISTS timings (key BLOB PRIMARY KEY, seconds REAL)")
    db.execute("UPDATE replies SET seconds = (SELECT seconds FROM timings WHERE timings.key = replies.key)")
    db.execute("DROP TABLE timings")

    def texts(key: bytes) -> dict[int, str]:
        rows = db.execute("SELECT rowid, reply FROM replies WHERE key = ? ORDER BY rowid", (key,))
        return {row: json.loads(zlib.decompress(reply))["text"] for row, reply in rows}

    keys = {key for (key,) in db.execute("SELECT key FROM replies")}
    for key in keys:
        prices, marks = (hashlib.sha256(f"{kind} {key.hex()}".encode()).digest() for kind in ("price", "discarded"))
        if prices in keys:
            *_, last = texts(prices).values()
            db.execute("UPDATE replies SET dollars = ? WHERE key = ?", (json.loads(last), key))
            db.execute("DELETE FROM replies WHERE key = ?", (prices,))
        if marks in keys:
            hashes = set(texts(marks).values())
            rows = [(row,) for row, text in texts(key).items() if hashlib.sha256(text.encode()).hexdigest() in hashes]
            db.executemany("UPDATE replies SET discarded = 1 WHERE rowid = ?", rows)
            db.execute("DELETE FROM replies WHERE key = ?", (marks,))


# A cache of format N has had the first N. Add a step, and a fixture in tests/fixtures/format-N, for every change.
STEPS: tuple[Callable[[sqlite3.Connection], None], ...] = (_create, _give_prices_times_and_records_a_place)


def earlier_identities(record: Body, options: Body) -> list[object]:
    """Return what a plain class's outputs were once stored by: its record with its secrets, and with its label."""
    whole = record | {"options": options}
    return [whole, whole | {"name": "custom"}]


def earlier_questions(words: tuple[str, ...], times_asked: Mapping[str, int]) -> list[tuple[str, ...]]:
    """Return what a question's output was once stored by: its text with no date, if that tells it from the others."""
    return [words[:1]] if len(words) > 1 and times_asked[words[0]] == 1 else []


def earlier_costs(replies: Callable[[str], Sequence[Reply]], key: str, output: str) -> list[list[float]]:
    """Return the costs of an output, which were once stored as a reply, and at first as seconds alone."""
    keys = (hashlib.sha256(text.encode()).hexdigest() for text in (key + output, key))
    stored: list[Any] = next((json.loads(reply.text) for each in keys for reply in replies(each)), [])
    return [cost if isinstance(cost, list) else [cost] for cost in stored]


def was_cut_off(stored: Reply) -> bool:
    """Return whether a system's call got a reply that stops short. The first releases passed those on.

    The request was not kept, so only a reply that opens as JSON can be told to lack its end.
    """
    raw = relayed(json.loads(stored.text))
    try:
        reply = FORMATS[CHAT].read({"messages": []}, raw["response"], raw.get("events", ())).reply
        if reply.text.lstrip().startswith("{"):
            json.JSONDecoder(strict=False).raw_decode(reply.text.lstrip())
    except (CallError, ValueError):
        return True
    return reply.finish_reason == "length"


def relayed(stored: Body) -> Body:
    """Return a stored response as the fields of `Raw`. The first releases' `memtrial router` stored it bare.

    Nothing tells those rows from others, so no step can rewrite them.
    """
    return stored if "events" in stored else {"response": stored}
