"""The progress of an outside system: its episodes, its dollars so far, and what all will cost at that rate."""

import math
import threading
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Self

from memtrial.datasets.base import Entry
from memtrial.io.console import say
from memtrial.llm.money import Usage, dollars
from memtrial.outside.costs import Cost, total
from memtrial.progress import Progress

_SUGGESTED_WORKERS, _SUGGESTED_CONCURRENCY = 8, 16
_SECONDS_WORTH_A_HINT = 3


class SystemProgress(Progress):
    """It is redrawn by a thread of its own, since an ingestion may take hours and settle no question."""

    def __init__(self, questions: Sequence[Entry], of_all_shards: Sequence[Entry], usage: Usage) -> None:
        self.episodes, self._in_all = (len({entry.episode for entry in each}) for each in (questions, of_all_shards))
        self._spent = usage
        self._costs: list[Cost] = []  # of each episode that is done, as first paid
        self._ended, self._lock = threading.Event(), threading.Lock()
        super().__init__("Asking the system", len(questions), None)

    def __enter__(self) -> Self:
        threading.Thread(target=self._redraw, daemon=True).start()
        return super().__enter__()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._ended.set()
        super().__exit__(kind)
        if self._spent.calls:
            say(f"{self._label} {self._state()}")

    def advance(self, failed: bool) -> None:
        with self._lock:
            super().advance(failed)

    def episode_done(self, ingest: Cost, queries: Sequence[Cost]) -> None:
        self._costs.append(cost := total([ingest, *queries]))
        # Early enough to stop a run that is too dear.
        if len(self._costs) == 1 < self.episodes and cost.calls and self._spent.calls:
            say(f"{self._label} {self._state()}")

    def suggest(self, options: Collection[str], ingest: Cost, queries: Sequence[Cost]) -> None:
        """Say how much time each of these options would save, going by one episode."""
        asking = total(queries).seconds
        each, workers = ingest.seconds + asking, min(_SUGGESTED_WORKERS, self.episodes)
        at_once = min(_SUGGESTED_CONCURRENCY, len(queries))
        hints = {
            "workers": (
                f"Episodes run one at a time. If several instances can run side by side, system.workers={workers}",
                each * (self.episodes - math.ceil(self.episodes / workers)),
            ),
            "concurrency": (
                f"Questions are asked one at a time. If an instance can take several, system.concurrency={at_once}",
                self.episodes * asking * (1 - math.ceil(len(queries) / at_once) / len(queries)),
            ),
        }
        for hint, seconds in (hints[option] for option in options):
            if seconds >= _SECONDS_WORTH_A_HINT:
                saved, of = (timedelta(seconds=round(time)) for time in (seconds, each * self.episodes))
                say(f"{hint} would save about {saved} of {of}.")

    def _redraw(self) -> None:
        while not self._ended.wait(0.5):
            with self._lock:
                self.show()

    def _state(self) -> str:
        state = f"{len(self._costs):,}/{self.episodes:,} episodes, {super()._state()}"
        if not self._spent.calls:
            return state
        state += f", {self._spent.calls:,} calls"
        if self._spent.priced:
            state += f", {dollars(self._spent.dollars_spent)} so far"
            if (costs := list(self._costs)) and (cost := total(costs).dollars):
                whole = "the whole run" if self._in_all == self.episodes else f"all {self._in_all:,} episodes"
                state += f", about {dollars(cost / len(costs) * self._in_all)} for {whole} at this rate"
        return state
