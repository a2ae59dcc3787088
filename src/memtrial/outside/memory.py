"""A user's subclass of `Memory`, and a built-in one where it must act as an outside system."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from memtrial.io.own_code import OwnCode
from memtrial.io.secret_options import secrets_in, without_secrets
from memtrial.llm.provider import Provider
from memtrial.outside import guests
from memtrial.outside.contract import Contract
from memtrial.outside.system import Outside
from memtrial.parts import id_of
from memtrial.systems.base import Memory, System
from memtrial.workers.in_process import in_process
from memtrial.workers.process import START_SECONDS


def contract_of(system: System) -> Contract:
    """Return the contract of an outside system, or one by which a built-in `Memory` runs in this process."""
    if isinstance(system, Outside):
        return system.contract()
    return Contract(
        name=system.name,
        guest=(guests.MemoryGuest, system),
        start=in_process,
        identities=(),
        routed=False,
        ingest_timeout=START_SECONDS,
        query_timeout=START_SECONDS,
    )


class OwnMemory(Outside):
    memory: Memory = Field(exclude=True)

    def contract(self) -> Contract:
        assert self.own_code
        guest = (guests.of_memory, *self.memory.recipe)
        identities = [[without_secrets(self.record()) | {"name": None}, self.own_code.sha256]]
        return replace(
            self._usual(guest, identities),
            features=["append"] if hasattr(self.memory, "append") else [],
            shown=repr,
            secrets=secrets_in(self.memory.recipe[1]),
            one_worker_holds_two=True,
        )

    @property
    def holds_two_users(self) -> bool:
        return True  # as two objects in one process

    @property
    def kind(self) -> str:
        return "your own"

    @property
    def own_code(self) -> OwnCode | None:
        return self.memory.own_code

    def depends_on(self, provider: Provider) -> bool:
        return self.routed and not provider.is_default

    def lacks(self) -> str | None:
        return self.memory.lacks()

    def check(self) -> None:
        self.memory.check()

    def record(self) -> dict[str, Any]:
        return {"_target_": id_of(self.memory), **self.memory.record(), "method": "retrieve"}
