"""Keeps what workers print in a file, where it buries neither the progress nor the result."""

import os
import re
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from memtrial.io.paths import cache_folder

_KEPT_SECONDS = 7 * 86_400
_ENDING_LINES, _LINE_CHARACTERS = 10, 300


class Log:
    """The output of all the workers of one part. The file exists once something was printed."""

    def __init__(self, name: str, redact: Callable[[str], str]) -> None:
        stem = re.sub(r"\W+", "_", name)[:40]
        self.path = cache_folder().absolute() / "logs" / f"{stem}-{secrets.token_hex(4)}.log"
        self.redact = redact
        self._ending: deque[str] = deque(maxlen=_ENDING_LINES)
        self._lock = threading.Lock()

    def follow(self, output: IO[bytes]) -> None:
        """Copy a worker's output until it ends. It goes on reading if the disk is full, or the worker would block."""
        with output:
            for line in output:
                with self._lock, suppress(OSError):
                    self._write(self.redact(line.decode(errors="replace")))

    def summary(self, *, failed: bool) -> str | None:
        """Say where the output is and, after a fault, how it ends. None if there was none."""
        with self._lock:
            ending = [f"  | {line}" for line in self._ending]
        if not ending:
            return None
        where = f"What it printed is in {self.path}"
        return "\n".join([f"{where}, which ends:", *ending]) if failed else where

    def _write(self, line: str) -> None:
        if not self._ending:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            for old in self.path.parent.glob("*.log"):
                if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    old.unlink(missing_ok=True)
        self._ending.append(line.rstrip()[:_LINE_CHARACTERS])
        with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(line.encode())
