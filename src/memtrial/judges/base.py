"""What scores an answer."""

from abc import abstractmethod

from memtrial.llm.endpoint import Endpoint
from memtrial.llm.messages import Ask, Outcome
from memtrial.llm.provider import Provider
from memtrial.parts import Part
from memtrial.records import Answer


class Judge(Part):
    @property
    def verdicts_per_answer(self) -> int:
        return 1

    def endpoint(self, provider: Provider) -> Endpoint | None:
        """Where `ask` goes, given the run's provider; None for a judge that calls no LLM."""
        return None

    @abstractmethod
    async def score(self, answer: Answer, repeat: int, ask: Ask) -> Outcome[float]:
        """From 0 to 1. Only answers whose status is ok come here."""
