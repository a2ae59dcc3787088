"""The bases of the systems that the run's model works itself."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

from memtrial.agents import wording
from memtrial.agents.agent import Agent
from memtrial.agents.caller import Caller
from memtrial.agents.toolbox import Toolbox
from memtrial.io.files import sha256_of_text
from memtrial.io.secret_options import public_settings
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.provider import CHAT, Provider
from memtrial.models.base import Model
from memtrial.outside.contract import Contract
from memtrial.outside.instance import Instance
from memtrial.outside.system import Outside
from memtrial.parts import Count, id_of
from memtrial.systems.limit import ContextLimit
from memtrial.workers.routed import Site

# Raise it when a change to this package can change an output, so that none of the stored ones is reused.
_REVISION = 1
_WORKERS, _QUESTIONS_AT_ONCE = 8, 16
_PLACEHOLDERS = {wording.ANSWER: ("question",), wording.INGEST: ("session",), wording.SUMMARY: ("summary", "session")}


class ModelDriven(Outside):
    drives_model = True
    prompts: ClassVar[tuple[str, ...]]  # its files in conf/agent/

    _endpoint: Endpoint | None = None

    @abstractmethod
    def instance(self, site: Site, beside: Instance | None) -> Instance: ...

    def contract(self) -> Contract:
        usual = self._usual((), [self._identity], workers=_WORKERS, concurrency=_QUESTIONS_AT_ONCE)
        return replace(usual, instance=self.instance, features=["append"], models=self._models)

    @property
    def endpoint(self) -> Endpoint | None:
        return self._endpoint

    def bound_to(self, model: Model, provider: Provider) -> Self:
        options, system = model.chat_options, self.model_copy()
        system._endpoint = Endpoint("model", provider, model.name, options) if options else None
        return system

    def depends_on(self, provider: Provider) -> bool:
        return True

    def check(self) -> None:
        for name in self.prompts:
            wording.prompt(name).require(*_PLACEHOLDERS.get(name, ()))

    def record(self) -> dict[str, Any]:
        method = "query" if self.answers_itself else "retrieve"
        return super().record() | {"method": method, "revision": _REVISION, "prompts_sha256": self._prompts_sha256}

    def _caller(self, site: Site) -> Caller:
        return site.shared(Caller, self._endpoint)

    @property
    def _models(self) -> dict[str, str]:
        return self.models | ({CHAT: self._endpoint.model} if self._endpoint else {})

    @property
    def _identity(self) -> list[Any]:
        record = public_settings({"_target_": id_of(self), **self.record(), "name": None})
        return [record, self._endpoint and self._endpoint.parameters]

    @cached_property
    def _prompts_sha256(self) -> str:
        return sha256_of_text("\0".join(wording.prompt(name).text for name in self.prompts))


class ToolUser(ModelDriven):
    """The model answers by calling the tools of a toolbox."""

    max_steps: Count

    _limit = ContextLimit()

    @abstractmethod
    def toolbox(self, site: Site, beside: Toolbox | None) -> Toolbox: ...

    def instance(self, site: Site, beside: Instance | None) -> Instance:
        toolbox = self.toolbox(site, beside.toolbox if isinstance(beside, Agent) else None)
        limits = {"steps": self.max_steps, "ingest_steps": self._ingest_steps, "calls": self._calls}
        return Agent(toolbox, self._caller(site), self._limit, **limits)

    @property
    def answers_itself(self) -> bool:
        return True

    def within(self, limit: ContextLimit) -> Self:
        (system := self.model_copy())._limit = limit
        return system

    @property
    def _identity(self) -> list[Any]:
        return [*super()._identity, self._limit.record()]

    @property
    def _ingest_steps(self) -> int:
        return 0

    @property
    def _calls(self) -> int:
        return 10**9


class Writer(ToolUser):
    """The model also takes in the history by calling them."""

    max_ingest_steps: Count

    @property
    def _ingest_steps(self) -> int:
        return self.max_ingest_steps
