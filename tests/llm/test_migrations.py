"""A reply cache of an earlier format keeps every reply, price and time."""

import hashlib
import json
import sqlite3
import stat
import zlib
from contextlib import closing
from dataclasses import dataclass

from memtrial.llm.cache import RecordKind, ReplyCache

KEY, OTHER = "ab" * 32, "cd" * 32


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_prices_times_and_marks_of_format_1_move_to_their_replies(tmp_path):
    rows = [(KEY, "bad"), (sha256(f"discarded {KEY}"), sha256("bad")), (KEY, "good"), (sha256(f"price {KEY}"), "0.25")]
    with closing(sqlite3.connect(file := tmp_path / "replies.sqlite")) as db, db:
        db.executescript(
            "CREATE TABLE replies (key, reply); CREATE TABLE timings (key, seconds); PRAGMA user_version = 1"
        )
        for key, text in [*rows, (OTHER, "plain")]:
            db.execute(
                "INSERT INTO replies VALUES (?, ?)",
                (bytes.fromhex(key), zlib.compress(json.dumps({"text": text}).encode())),
            )
        db.execute("INSERT INTO timings VALUES (?, 1.5)", (bytes.fromhex(OTHER),))
    file.chmod(0o644)
    for _ in range(2):
        with closing(ReplyCache(tmp_path)) as cache:
            found = [(reply.text, reply.dollars, reply.seconds) for key in (KEY, OTHER) for reply in cache.get(key)]
            assert (found, cache.get(rows[3][0])) == ([("good", 0.25, None), ("plain", None, 1.5)], [])
            assert {stat.S_IMODE(each.stat().st_mode) for each in tmp_path.glob("replies.sqlite*")} == {0o600}


@dataclass
class Note:
    words: list[str]


def test_a_new_cache_is_private_and_keeps_records_apart_from_replies(tmp_path):
    notes, counts = RecordKind("note", Note), RecordKind("count", int)
    with closing(ReplyCache(tmp_path / "new")) as cache:
        cache.add_record(notes, KEY, Note(["é"]))
        assert (cache.records(notes, KEY), cache.records(counts, KEY), cache.get(KEY)) == ([Note(["é"])], [], [])
        assert {stat.S_IMODE(each.stat().st_mode) for each in tmp_path.glob("new/replies.sqlite*")} == {0o600}
