"""Every paid reply, on disk, shared by all the runs and processes of a user."""

import errno
import json
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic

import psutil
from pydantic import TypeAdapter

from memtrial.errors import IncompleteError, UsageError
from memtrial.llm.messages import Reply, T
from memtrial.llm.migrations import STEPS

try:
    import fcntl
except ImportError:  # Windows, where only the requests of one process share a call
    fcntl = None  # type: ignore[assignment]

FORMAT = len(STEPS)
CLAIM_POLL_SECONDS = 0.25
_BUSY_SECONDS = 60
_OWNER_ONLY = 0o600  # replies quote the user's logs. SQLite gives its journal the same mode.
_SHARED_DISKS = ("nfs", "cifs", "smb", "lustre", "gpfs", "beegfs", "ceph", "fuse.sshfs", "fuse.glusterfs")


def _on_a_shared_disk(file: Path) -> bool:
    """Tell whether other machines may open a file. WAL mode needs shared memory, so they would corrupt it."""
    disks = {Path(disk.mountpoint): disk.fstype for disk in psutil.disk_partitions(all=True)}
    kind = next((disks[folder] for folder in file.resolve().parents if folder in disks), "")
    return kind.startswith(_SHARED_DISKS) or os.environ.get("MEMTRIAL_CACHE_ON_NFS") == "1"


class RecordKind(Generic[T]):
    """A name that never changes, and a type that pydantic can read from JSON. Give a new field a default."""

    def __init__(self, name: str, type_: type[T]) -> None:
        self.name, self.adapter = name, TypeAdapter(type_)


class ReplyCache:
    """Replies by key, oldest first. A key has several when earlier attempts were unreadable."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "replies.sqlite"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(_OWNER_ONLY)
        except OSError as error:
            raise UsageError(f"Cannot keep the cache in {folder} ({error.strerror}). Set MEMTRIAL_CACHE.") from None
        self._lock = threading.Lock()  # a system's workers and its router share the connection
        with self._explained():
            self._db = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            self._prepare()
        self._claims = (folder / "replies.claims").open("ab")

    def get(self, key: str, *, discarded: bool = False) -> list[Reply]:
        query = "SELECT reply, dollars, seconds, rowid FROM replies WHERE key = ? AND discarded = ? ORDER BY rowid"
        with self._explained():
            return [
                Reply.from_stored(json.loads(zlib.decompress(packed)), dollars=dollars, seconds=seconds, row=row)
                for packed, dollars, seconds, row in self._db.execute(query, (bytes.fromhex(key), discarded))
            ]

    def add(self, key: str, reply: Reply, *, discarded: bool = False) -> int:
        """Store a reply, and return its row."""
        # Compression keeps long replies small, and its checksum shows damage that SQLite would not.
        packed = zlib.compress(json.dumps(reply.stored()).encode())
        values = bytes.fromhex(key), packed, reply.dollars, reply.seconds, discarded
        with self._explained():
            return self._db.execute("INSERT INTO replies VALUES (?, ?, ?, ?, ?)", values).lastrowid or 0

    def discard(self, key: str) -> None:
        """Keep the key's replies so far from being used again."""
        with self._explained():
            self._db.execute("UPDATE replies SET discarded = 1 WHERE key = ?", (bytes.fromhex(key),))

    def records(self, kind: RecordKind[T], key: str) -> list[T]:
        """Return what is not a reply, such as a system's outputs, oldest first."""
        query = "SELECT record FROM records WHERE key = ? AND kind = ? ORDER BY rowid"
        with self._explained():
            rows = self._db.execute(query, (bytes.fromhex(key), kind.name))
            return [kind.adapter.validate_python(json.loads(zlib.decompress(packed))) for (packed,) in rows]

    def add_record(self, kind: RecordKind[T], key: str, record: T) -> None:
        packed = zlib.compress(json.dumps(kind.adapter.dump_python(record)).encode())
        with self._explained():
            self._db.execute("INSERT INTO records VALUES (?, ?, ?)", (kind.name, bytes.fromhex(key), packed))

    def set_record(self, kind: RecordKind[T], key: str, record: T) -> None:
        """Store a record in the place of those under its key."""
        if self.records(kind, key) != [record]:
            with self._explained():
                self._db.execute("DELETE FROM records WHERE key = ? AND kind = ?", (bytes.fromhex(key), kind.name))
            self.add_record(kind, key, record)

    def claim(self, key: str) -> bool:
        """Take the sole right to buy this reply, unless another process has it.

        It is a lock on one byte of an empty file, which the system frees if the process dies.
        """
        if fcntl:
            try:
                fcntl.lockf(self._claims, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, int(key[:15], 16))
            except OSError as error:
                # Any other error means a file system without locks, where nobody can hold a claim.
                return error.errno not in (errno.EACCES, errno.EAGAIN)
        return True

    def release(self, key: str) -> None:
        if fcntl:
            with suppress(OSError):
                fcntl.lockf(self._claims, fcntl.LOCK_UN, 1, int(key[:15], 16))

    def close(self) -> None:
        self._db.close()
        self._claims.close()

    def _prepare(self) -> None:
        version = self._db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise UsageError(f"{self._path} is from a newer memtrial. Upgrade, or set MEMTRIAL_CACHE elsewhere.")
        # Each reply is a commit, and a commit writes whole pages: small ones write a quarter of the bytes.
        self._db.execute("PRAGMA page_size = 1024")
        self._set_journal("TRUNCATE" if _on_a_shared_disk(self._path) else "WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        if version < FORMAT:
            self._migrate()

    def _migrate(self) -> None:
        for file in self._path.parent.glob(f"{self._path.name}*"):
            with suppress(OSError):  # it may be another user's
                file.chmod(_OWNER_ONLY)
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            for step in STEPS[self._db.execute("PRAGMA user_version").fetchone()[0] :]:  # as another process left it
                step(self._db)
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    def _set_journal(self, mode: str) -> None:
        # SQLite does not wait for this lock, and jobs that start together on a new cache all want it.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._db.execute(f"PRAGMA journal_mode = {mode}")
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.OperationalError as error:
            raise IncompleteError(
                f"Cannot use the reply cache {self._path}: {error}. If the disk is full, free some space; "
                "the same command then resumes. MEMTRIAL_CACHE sets the folder."
            ) from None
        except (sqlite3.DatabaseError, zlib.error, ValueError, TypeError) as error:
            raise IncompleteError(
                f"The reply cache {self._path} is damaged ({error}). Restore it, salvage it with "
                "`sqlite3 FILE .recover`, or move it away and pay for its replies again."
            ) from None
