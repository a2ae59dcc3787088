"""The memory that every chat program has: the latest turns."""

from memtrial.parts import Count
from memtrial.records import History
from memtrial.systems.base import Memory, Recall, dated
from memtrial.systems.limit import ContextLimit


class Recent(Memory):
    id = "memtrial.systems.recent.Recent"

    window: Count  # tokens

    def ingest(self, history: History) -> Recall:
        latest = tuple(ContextLimit(max_tokens=self.window).apply([dated(turn) for turn in history.turns]))
        return lambda question: latest
