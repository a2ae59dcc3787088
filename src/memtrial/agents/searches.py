"""`searches=N`: the model searches any retriever up to N times, with queries of its own."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

from pydantic import Field

from memtrial import __version__
from memtrial.agents import wording
from memtrial.agents.system import ToolUser
from memtrial.agents.toolbox import Result, Toolbox, ToolError, checked
from memtrial.errors import UsageError
from memtrial.io.own_code import OwnCode
from memtrial.outside.contract import Contract
from memtrial.outside.guests import TRANSCRIPT
from memtrial.outside.instance import Instance, instance_of
from memtrial.outside.memory import contract_of
from memtrial.outside.outputs import passage_of
from memtrial.parts import Count, id_of
from memtrial.records import Episode, History, Passage, Question
from memtrial.systems.base import Freshness, Memory, System
from memtrial.workers.process import WorkerError
from memtrial.workers.routed import Site, Step

_TOOLS = "searches.yaml"
_SPARE_STEPS = 2  # for calls that are refused


class Searching(ToolUser):
    """It is recorded as its retriever, with `searches` among the options."""

    prompts = (wording.ANSWER, wording.LOOP, _TOOLS)

    retriever: System = Field(exclude=True)
    searches: Count
    max_steps: Count = Field(exclude=True)

    @classmethod
    def of(cls, retriever: System, searches: int) -> Self:
        return cls(name=retriever.name, retriever=retriever, searches=searches, max_steps=searches + _SPARE_STEPS)

    def contract(self) -> Contract:
        inner, own = contract_of(self.retriever), super().contract()
        # What a built-in retriever finds is otherwise never stored, so nothing else tells when its code changes.
        identity = [*own.identities, inner.identities[0] if inner.identities else __version__]
        return replace(
            inner if self.retriever.outside else replace(own, features=()),
            instance=own.instance,
            answers_itself=True,
            identities=[identity],
            models=own.models,
        )

    def toolbox(self, site: Site, beside: Toolbox | None) -> Toolbox:
        inner = contract_of(self.retriever)
        instance = instance_of(inner, site, beside.instance if isinstance(beside, Retriever) else None)
        return Retriever(instance, inner, self.searches)

    def check(self) -> None:
        self.retriever.check()
        if self.retriever.answers_itself or not (self.retriever.outside or isinstance(self.retriever, Memory)):
            raise UsageError(f"searches needs a system that retrieves for any query, and {self.name} does not.")
        super().check()

    def record(self) -> dict[str, Any]:
        own = super().record()
        own["agent"] = {name: own.pop(name) for name in ("revision", "prompts_sha256")}
        return {"_target_": id_of(self.retriever), **self.retriever.record(), **own}

    @property
    def _calls(self) -> int:
        return self.searches

    # In all else it is its retriever.

    @property
    def own_code(self) -> OwnCode | None:
        return self.retriever.own_code

    @property
    def fresh_by(self) -> Freshness:
        return self.retriever.fresh_by

    @property
    def holds_two_users(self) -> bool:
        return self.retriever.holds_two_users

    @property
    def routed(self) -> bool:
        return self.retriever.routed or not self.retriever.outside

    @property
    def rewords(self) -> bool:
        return self.retriever.rewords

    @property
    def models(self) -> dict[str, str]:
        return self.retriever.models

    @property
    def needed_models(self) -> dict[str, str]:
        return self.retriever.needed_models

    @property
    def secret_values(self) -> set[str]:
        return self.retriever.secret_values

    def notes_on(self, episodes: Iterable[Episode]) -> list[str]:
        return self.retriever.notes_on(episodes)

    def lacks(self) -> str | None:
        return self.retriever.lacks()


class Retriever(Toolbox):
    def __init__(self, instance: Instance, contract: Contract, searches: int) -> None:
        self.instance, self._contract, self.opening = instance, contract, instance.opening
        offer = wording.Offer.read(_TOOLS)
        self.reading = replace(offer, instructions=offer.instructions.replace("{searches}", str(searches)))
        self._transcript: tuple[Passage, ...] = ()

    def reset(self) -> Step:
        return self.instance.reset()

    def ingest(self, history: History) -> Step:
        self._transcript = history.transcript
        return self.instance.ingest(history)

    def append(self, history: History) -> Step:
        self._transcript += history.transcript
        return self.instance.append(history)

    def ingest_neighbour(self, history: History) -> Step:
        return self.instance.ingest_neighbour(history)

    def call(self, tool: str, arguments: dict[str, Any], question: Question | None) -> Step:
        def search(query: str) -> Step:
            assert question
            return self._search(query, question)

        return checked(search, arguments)

    def stored(self) -> int | None:
        return self.instance.stored()

    def memories(self) -> Step:
        return self.instance.memories()

    def cancel(self) -> None:
        self.instance.cancel()

    def close(self) -> None:
        self.instance.close()

    def _search(self, query: str, question: Question) -> Step:
        if not query.strip():
            raise ToolError("The query is empty.")
        contract = self._contract
        step = self.instance.ask(replace(question, text=query), beside_others=contract.concurrency > 1)
        if step.value is None:
            raise WorkerError("empty", "retrieve returned None")
        if step.value == TRANSCRIPT:
            return replace(step, value=Result(self._transcript))
        return replace(
            step, value=Result([passage_of(*each) for each in enumerate(step.value[: contract.most_memories])])
        )
