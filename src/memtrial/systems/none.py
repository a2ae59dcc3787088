"""The floor: what a model gets right with no context at all."""

from memtrial.records import History
from memtrial.systems.base import Memory, Recall


class NoMemory(Memory):
    id = "memtrial.systems.none.NoMemory"
    gives_context = False

    def ingest(self, history: History) -> Recall:
        return lambda question: ()
