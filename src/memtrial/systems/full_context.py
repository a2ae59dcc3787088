"""The baseline that a memory system has to beat: the whole history in every prompt."""

from memtrial.records import History
from memtrial.systems.base import Memory, Recall


class FullContext(Memory):
    id = "memtrial.systems.full_context.FullContext"

    def ingest(self, history: History) -> Recall:
        return lambda question: history.transcript
