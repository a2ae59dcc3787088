"""A stage's progress on stderr: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

from memtrial.io.console import say, warn
from memtrial.llm.money import Usage, dollars

_SECONDS_BETWEEN_DRAWS, _SECONDS_BETWEEN_LINES = 0.1, 10


class Progress:
    def __init__(self, label: str, total: int, usage: Usage | None) -> None:
        self._label, self._total, self._usage = label, total, usage
        self._done = self._failed = 0
        self._started = self._shown = time.monotonic()
        self.seconds = 0.0
        self._bar = None
        if sys.stderr.isatty():
            columns = (label, BarColumn(bar_width=20), TextColumn("{task.description}", markup=False))
            self._bar = Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._task = self._bar.add_task(self._state(), total=total)

    def __enter__(self) -> Self:
        self._started = time.monotonic()
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.seconds = time.monotonic() - self._started
        if self._bar:
            self._bar.stop()
        if self._usage:
            self._usage.seconds = self.seconds
            say(f"{self._label} {self._state()}")
            if self._usage.stopped and not kind:
                warn(f"{self._label} stopped: {self._usage.stopped}.")

    def advance(self, failed: bool) -> None:
        self._done += 1
        self._failed += failed
        self.show()

    def show(self) -> None:
        """Show the state, unless it was shown a moment ago."""
        if time.monotonic() - self._shown < (_SECONDS_BETWEEN_DRAWS if self._bar else _SECONDS_BETWEEN_LINES):
            return
        self._shown = time.monotonic()
        if self._bar:
            self._bar.update(self._task, completed=self._done, description=self._state())
        elif self._done < self._total:  # the last line comes at the end
            say(f"{self._label} {self._state()}")

    def _state(self) -> str:
        parts = [f"{self._done - self._failed:,}/{self._total:,} done", f"{self._failed:,} failed"]
        if self._usage and self._usage.priced:
            parts.append(dollars(self._usage.dollars_spent))
        # Cached replies take no time, so they say nothing about the pace.
        timed = self._done - (self._usage.cache_hits if self._usage else 0)
        if timed > 0 and self._done < self._total:
            left = (time.monotonic() - self._started) / timed * (self._total - self._done)
            parts.append(f"{timedelta(seconds=round(left))} left")
        return ", ".join(parts)
