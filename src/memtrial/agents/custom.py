"""A user's own class, with no base to inherit: reset(), ingest(context), and query or retrieve(question)."""

import json
import os
import re
from collections.abc import Collection
from functools import cached_property
from typing import Any, Literal

from pydantic import Field

from memtrial.agents.process import START_SECONDS, AgentProcess, Instance
from memtrial.errors import UsageError
from memtrial.io.own_code import OwnCode
from memtrial.io.secret_options import redact, secrets_in, without_secrets
from memtrial.llm.provider import Provider
from memtrial.systems.base import Agent, AgentError, RouterLink, Session

# For the import that only reads its methods. Nothing can listen on port 0, so no call slips past the budget.
_NO_ROUTER_YET = RouterLink("http://127.0.0.1:0/v1", lambda: 0.0)


class Custom(Agent):
    target: str = Field(exclude=True)
    description: dict[str, list[str]] = Field(exclude=True)  # as `describe` gives it
    options: dict[str, Any]
    method: Literal["query", "retrieve"] | None = Field(None, exclude=True)
    metered: bool = Field(True, exclude=True)

    @property
    def answers_itself(self) -> bool:
        return self._method == "query"

    @property
    def features(self) -> Collection[str]:
        return features_of(self.description["methods"], self._method)

    @property
    def kind(self) -> str:
        return "your own"

    @property
    def own_code(self) -> OwnCode:
        return self._code

    @property
    def takes_workers(self) -> bool:
        return "workers" not in self.options

    @property
    def when_to_rerun(self) -> str:
        return "after a change to a library or a server, fresh=true runs it again"

    def redact(self, message: str) -> str:
        return redact(message, secrets_in(self.options))

    def depends_on(self, provider: Provider) -> bool:
        # Nobody knows beforehand whether the class calls it, so it counts only where the user has named one.
        return self.routed and not provider.is_default

    @cached_property
    def _code(self) -> OwnCode:
        return OwnCode(self.target.rpartition(".")[0], self.description["path"], self.options)

    def check(self) -> None:
        _ = self._method, self._code.sha256  # so that all the jobs of a sweep run the same code

    def record(self) -> dict[str, Any]:
        record = {**super().record(), "_target_": self.target, "method": self._method, "sha256": self._code.sha256}
        return record | {"options": without_secrets(record["options"])}

    def cache_identity(self) -> object:
        return self.record() | {"name": "custom"}  # a name is only a label

    def earlier_identities(self) -> list[object]:
        record = self.record() | self.model_dump(mode="json", include={"options"})
        return [record, record | {"name": "custom"}]

    @property
    def routed(self) -> bool:
        return self.metered

    def open(self, router: RouterLink | None) -> Session:
        return self._created(_loaded(self.target, router)[0])

    def open_another(self, first: Session, router: RouterLink | None) -> Session:
        assert isinstance(first, Instance)
        return self._created(first.process)

    def _created(self, process: AgentProcess) -> Instance:
        try:
            return Instance(process, json.dumps(self.options))
        except AgentError as error:
            process.close()
            raise UsageError(
                f"Cannot make a {self.target}: {self.redact(str(error))}. "
                "Give arguments in its config, or as +system.NAME=VALUE."
            ) from None

    @cached_property
    def _method(self) -> str:
        return choose_method(self.target, self.description["methods"], self.method)


def describe(target: str, *, metered: bool) -> dict[str, list[str]]:
    """Import a class in another process, and return its methods, arguments, bases and import path."""
    process, description = _loaded(target, _NO_ROUTER_YET if metered else None)
    process.close()
    return description


def _loaded(target: str, router: RouterLink | None) -> tuple[AgentProcess, dict[str, list[str]]]:
    if target.endswith(".py"):
        raise UsageError(f"system._target_ names a class and not a file, as in {target[:-3]}.Agent.")
    if not re.fullmatch(r"[\w.]+\.\w+", target):
        raise UsageError(f"system._target_ should name a module and a class, as in my_agent.Agent, not {target!r}.")
    process, (module, _, name) = AgentProcess(router, os.environ), target.rpartition(".")
    try:
        return process, process.call("load", START_SECONDS, module, name)
    except AgentError as error:
        process.close()
        raise UsageError(
            f"system._target_: cannot import {target} from the working folder: "
            f"{str(error).removeprefix('load raised ')}."
        ) from None


def features_of(offered: Collection[str], method: str) -> list[str]:
    return [name.rpartition(".")[2] for name in ("ingest.turns", f"{method}.date", "memories") if name in offered]


def choose_method(name: str, offered: Collection[str], wanted: str | None = None) -> str:
    method = wanted or ("retrieve" if "retrieve" in offered and "query" not in offered else "query")
    if missing := [needed for needed in ("reset", "ingest", method) if needed not in offered]:
        raise UsageError(
            f"{name} has no {' or '.join(missing)}. A system needs reset(), ingest(context), "
            "and query(question) or retrieve(question)."
        )
    return method
