"""Decides which stored outputs a run may take, for a system that otherwise runs every time.

Each output is marked with the attempt that made it. The jobs of one command share an attempt, and a command that
was interrupted or stopped leaves its attempt for the next, unless the fingerprint has changed.
"""

import json
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from memtrial.io.files import sha256_of_text, write_text
from memtrial.io.paths import cache_folder


class Attempts(ExitStack):
    """The attempts of one command. Those that it does not `finish` can be resumed."""

    def __init__(self) -> None:
        super().__init__()
        self._begun: list[tuple[object, set[str], str]] = []
        self._notes: list[Path] = []

    def begin(self, work: object, secrets: set[str], fingerprint: Callable[[], str]) -> str:
        """Return the attempt at some work, which is all that its outputs depend on, apart from the secrets."""
        for earlier, their_secrets, attempt in self._begun:
            if (earlier, their_secrets) == (work, secrets):
                return attempt
        attempt = uuid.uuid4().hex
        note = cache_folder() / "unfinished" / f"{sha256_of_text(json.dumps([str(Path.cwd()), work]))[:32]}.json"
        note.parent.mkdir(parents=True, exist_ok=True)
        with suppress(Timeout):  # another command, or a job with other secrets, is at the same work now
            self.enter_context(FileLock(note.with_suffix(".lock"), timeout=0))
            now = fingerprint()
            attempt = json.loads(note.read_bytes()).get(now, attempt) if note.is_file() else attempt
            write_text(note, json.dumps({now: attempt}))
            self._notes.append(note)
        self._begun.append((work, secrets, attempt))
        return attempt

    def finish(self) -> None:
        for note in self._notes:
            note.unlink(missing_ok=True)
