"""A framework, product or service, run through its adapter in a sealed worker with an environment of its own."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from memtrial.adapters.base import Adapter, Framework, Product
from memtrial.adapters.servers import postgres_programs
from memtrial.errors import UsageError
from memtrial.io.console import say
from memtrial.io.files import scratch_folder
from memtrial.io.own_code import OwnCode
from memtrial.io.paths import systems_folder
from memtrial.io.secret_options import secrets_in, without_secrets
from memtrial.llm.provider import CHAT, EMBEDDINGS, Provider
from memtrial.models.base import Model
from memtrial.outside import guests
from memtrial.outside.contract import Contract
from memtrial.outside.system import Outside
from memtrial.parts import class_path, id_of
from memtrial.systems.base import Freshness
from memtrial.workers.downloads import fetch, is_fetched
from memtrial.workers.environments import Environment
from memtrial.workers.installers import conda_forge, require
from memtrial.workers.log import Log
from memtrial.workers.process import Link, Process, Program, Transport
from memtrial.workers.sealed import sealed_variables

_DEFAULT_WORKERS = 8
_OF_THE_MODEL = {"model", "temperature", "max_tokens"}  # a framework has these from the run, which records them
_POSTGRES = ("postgresql", "pgvector")


class AdapterSystem(Outside):
    adapter: Adapter = Field(exclude=True)

    def contract(self) -> Contract:
        adapter, dump = self.adapter, self.adapter.model_dump(mode="json")
        identity = [self.record() | {"name": None}, dump]
        options = {name: getattr(adapter, name) for name in type(adapter).model_fields}
        fitting = int(_gigabytes() / 2 / (adapter.gigabytes or 1))
        guest = (guests.of_adapter, class_path(adapter), options, "query" if self.answers_itself else "retrieve")
        identities = [[*without_secrets(identity), code.sha256] if (code := self.own_code) else identity]
        return replace(
            self._usual(
                guest,
                identities,
                workers=max(1, min(_DEFAULT_WORKERS, fitting)) if adapter.runs_in_parallel else 1,
                concurrency=adapter.questions_at_once,
            ),
            start=self._sealed,
            features=[
                "memories",
                *["append"] * adapter.appends,
                *["users"] * (adapter.has_users and not adapter.shares_a_server),
            ],
            most_memories=adapter.top_k if isinstance(adapter, Product) else None,
            secrets=secrets_in(dump) | {os.environ[key] for key in adapter.keys if key in os.environ},
            spends_elsewhere=not (self.own_code and self.routed),
            may_share_a_store=bool(self.own_code) or adapter.is_service,
        )

    @property
    def answers_itself(self) -> bool:
        return isinstance(self.adapter, Framework)

    @property
    def holds_two_users(self) -> bool:
        return self.adapter.has_users or self.adapter.shares_a_server

    @property
    def uses_run_model(self) -> bool:
        return self.answers_itself

    @property
    def models(self) -> dict[str, str]:
        named = {CHAT: getattr(self.adapter, "model", None), EMBEDDINGS: getattr(self.adapter, "embedder", None)}
        return {route: model for route, model in named.items() if model}

    @property
    def needed_models(self) -> dict[str, str]:
        return self.models if self.adapter.calls_provider else {}

    @property
    def fresh_by(self) -> Freshness:
        return Freshness.UNKNOWN if self.adapter.is_service and not self.adapter.versioned else super().fresh_by

    @cached_property
    def environment(self) -> Environment | None:
        name = self.adapter.chosen_environment
        return Environment(name, self.adapter.python, self.adapter.mislabelled_glibc) if name else None

    @property
    def kind(self) -> str:
        return "framework" if self.answers_itself else "product"

    @property
    def package(self) -> str:
        return " ".join(next(iter(self.environment.versions.items()))) if self.environment else ""

    def bound_to(self, model: Model, provider: Provider) -> Self:
        if not self.answers_itself or not (options := model.chat_options):
            return self
        if self.adapter.model_fields_set & _OF_THE_MODEL:
            raise UsageError(f"system={self.name} answers with the run's own model. Set model=NAME and its options.")
        limit = options.max_completion_tokens or options.max_tokens
        settings = {"model": model.name, "temperature": options.temperature, "max_tokens": limit}
        return self.model_copy(update={"adapter": self.adapter.model_copy(update=settings)})

    def record(self) -> dict[str, Any]:
        options = self.adapter.model_dump(mode="json", exclude=_OF_THE_MODEL if self.answers_itself else None)
        record = {**super().record(), "_target_": id_of(self.adapter), **options}
        record |= {"method": "query" if self.answers_itself else "retrieve", "revision": self.adapter.revision}
        if self.environment:
            record |= {"versions": self.environment.versions, "environment_sha256": self.environment.sha256}
        return record

    @cached_property
    def _code(self) -> OwnCode:
        return OwnCode.imported(type(self.adapter).__module__, self.adapter.model_dump(mode="json"))

    @property
    def own_code(self) -> OwnCode | None:
        return None if type(self.adapter).__module__.startswith("memtrial.") else self._code

    def lacks(self) -> str | None:
        if self.environment and not self.environment.installed:
            return self.not_installed
        if self._lacks_postgres:
            return f"not ready. Put PostgreSQL with pgvector on PATH, or conda for: {self._install_command}"
        for download in self.adapter.downloads:
            if self.environment and not is_fetched(download, self.environment):
                return f"not ready, for lack of its model {download.name}. Run: {self._install_command}"
        unset = [key for key in self.adapter.required_keys if not os.environ.get(key)]
        return f"not ready. Set {' and '.join(unset)}, in the environment or in .env." if unset else None

    def install(self) -> None:
        if self.environment:
            self.environment.install()
        if self._lacks_postgres:
            say("Fetching PostgreSQL and pgvector from conda-forge")
            if outcome := conda_forge(_own_postgres().parent, *_POSTGRES):
                require(outcome, "PostgreSQL")
        if self.environment:
            for download in self.adapter.downloads:
                fetch(download, self.environment)

    @property
    def not_installed(self) -> str:
        return f"not installed. Run: {self._install_command}"

    @property
    def _install_command(self) -> str:
        config = self.name if self.own_code else self.adapter.environment  # a bundled one's row may have another name
        options = "".join(f" system.{option}" for option in self.adapter.install_options)
        return f"memtrial systems install {config}{options}"

    @property
    def _lacks_postgres(self) -> bool:
        return self.adapter.starts_postgres and not postgres_programs(_own_postgres())

    @contextmanager
    def _sealed(self, log: Log, link: Link | None) -> Iterator[Transport]:
        self.require_ready()
        python = self.environment.python if self.environment else Path(sys.executable)
        with scratch_folder() as home:
            program = Program(python, _variables(self.adapter, python, home), home)
            with closing(Process(program, log, link)) as process:
                yield process


def _gigabytes() -> float:
    """Return the memory of the machine, or of the container if that is less. It is 0 where it cannot be told."""
    sizes = []
    with suppress(AttributeError, ValueError, OSError):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(sizes, default=0) / 2**30


def _own_postgres() -> Path:
    return systems_folder() / "postgres" / "bin"


def _variables(adapter: Adapter, python: Path, home: Path) -> dict[str, str]:
    path = [str(python.parent), os.environ.get("PATH", os.defpath), str(_own_postgres())]
    return sealed_variables(home, adapter.keys) | {"PATH": os.pathsep.join(path)}
