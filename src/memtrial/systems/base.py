"""What a memory system is to memtrial."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

from memtrial.parts import Part
from memtrial.records import Episode, History, Passage, Question, Turn

Recall = Callable[[str], Sequence[Passage]]


class System(Part):
    @abstractmethod
    def contexts(self, episode: Episode) -> Callable[[Question], Sequence[Passage]]:
        """How each question of the episode gets its context. Only a control may implement this itself."""


class Memory(System):
    """A system under test. It is given the history and the text of each question, and nothing else."""

    @abstractmethod
    def ingest(self, history: History) -> Recall:
        """Start from nothing, take in one episode, and return the way to search it."""

    def contexts(self, episode: Episode) -> Callable[[Question], Sequence[Passage]]:
        recall = self.ingest(episode.history)
        return lambda question: recall(question.text)


def dated(turn: Turn) -> Passage:
    """A turn as it reads away from its session."""
    date = f"[{turn.time.day} {turn.time:%B %Y}] " if turn.time else ""
    return Passage(f"{date}{turn.speaker}: {turn.text}", (turn.id,))
