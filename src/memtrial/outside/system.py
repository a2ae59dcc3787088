"""The base of every system that is someone else's code."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import Field

from memtrial.llm.dialect import common_effort
from memtrial.llm.provider import CHAT
from memtrial.outside.contract import Contract
from memtrial.outside.runner import RunningOutside
from memtrial.parts import Amount, Count
from memtrial.records import Episode
from memtrial.systems.base import Freshness, RunningSystem, Setup, System
from memtrial.workers.host import MOST_AT_ONCE


class Outside(System):
    """It runs in a worker, behind the router, and what it returns is stored question by question."""

    outside = True

    ingest_timeout: Amount = Field(14_400, gt=0, exclude=True)
    query_timeout: Amount = Field(120, gt=0, exclude=True)
    workers: Count | None = Field(None, le=MOST_AT_ONCE, exclude=True)
    concurrency: Count | None = Field(None, le=MOST_AT_ONCE, exclude=True)
    metered: bool = Field(True, exclude=True)

    @abstractmethod
    def contract(self) -> Contract: ...

    def _usual(
        self, guest: tuple[Any, ...], identities: Sequence[object], *, workers: int = 1, concurrency: int = 1
    ) -> Contract:
        """Return a contract with what follows from the options. The two numbers are this system's defaults."""
        defaults = {"workers": workers, "concurrency": concurrency}
        return Contract(
            name=self.name,
            guest=guest,
            answers_itself=self.answers_itself,
            identities=identities,
            code=self.own_code,
            routed=self.routed,
            models=self.models,
            effort=self.effort,
            spends_elsewhere=not self.routed,
            ingest_timeout=self.ingest_timeout,
            query_timeout=self.query_timeout,
            workers=self.workers,
            default_workers=workers,
            concurrency=self.concurrency or concurrency,
            hints=[name for name, default in defaults.items() if default == 1 and not getattr(self, name)],
            may_share_a_store=self.fresh_by is not Freshness.PINNED,
        )

    @property
    def routed(self) -> bool:
        return self.metered

    @property
    def effort(self) -> str | None:
        """At which a bundled product extracts. It is the same for all, so that their temperatures do not decide."""
        model = self.needed_models.get(CHAT)
        return common_effort(model) if model and self.routed and not (self.own_code or self.uses_run_model) else None

    def record(self) -> dict[str, Any]:
        return super().record() | ({"reasoning_effort": self.effort} if self.effort else {})

    @property
    def secret_values(self) -> set[str]:
        return self.contract().secrets

    def start(self, setup: Setup) -> RunningSystem:
        return RunningOutside(self.contract(), setup)

    def notes_on(self, episodes: Iterable[Episode]) -> list[str]:
        if "append" in self.contract().features:
            return []
        cuts = [[len(history.turns) for history, _ in episode.cuts()] for episode in episodes]
        again, once = sum(map(sum, cuts)), sum(map(max, cuts))
        note = f"it has no append(), so it starts again at each of {sum(map(len, cuts)):,} points in the histories"
        return [f"{note}, and takes in {again:,} messages in place of {once:,}"] if again > once else []

    def check_for(self, episodes: Iterable[Episode]) -> None:
        contract = self.contract()
        for episode in episodes if "date" in contract.features else ():
            for question in episode.questions:
                contract.question(question)
