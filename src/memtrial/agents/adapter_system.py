"""A framework or product, run through its adapter in a process and an environment of its own."""

import json
import os
import re
import sys
import tempfile
from collections.abc import Collection
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from memtrial.adapters import host
from memtrial.adapters.base import Adapter, Framework, Product
from memtrial.adapters.servers import postgres_programs
from memtrial.agents.environments import Environment, environment_of
from memtrial.agents.installers import conda_forge, require
from memtrial.agents.process import START_SECONDS, AgentProcess, Instance
from memtrial.errors import UsageError
from memtrial.io.console import say, warn
from memtrial.io.opened import OpenedFiles
from memtrial.io.own_code import OwnCode
from memtrial.io.paths import cache_folder, systems_folder
from memtrial.io.secret_options import redact, secrets_in, without_secrets
from memtrial.llm.provider import CHAT, EMBEDDINGS, Provider
from memtrial.models.base import Model
from memtrial.records import History
from memtrial.systems.base import Agent, AgentError, RouterLink, Session

_CLOSE_SECONDS = 60
_DEFAULT_WORKERS = 8
_OF_THE_MODEL = {"model", "temperature", "max_tokens"}  # a framework has these from the run, which records them
_POSTGRES = ("postgresql", "pgvector")
# All else stays out: keys, and the settings by which packages pick a hosted service or a store in the home folder.
_PASSED = re.compile(
    r"PATH|LANG|LC_\w+|TZ|SYSTEMROOT|(DY)?LD_LIBRARY_PATH|\w+_PROXY|SSL_CERT_\w+|\w+_CA_BUNDLE|HF_(HOME|ENDPOINT|HUB_\w+)"
    r"|TIKTOKEN_CACHE_DIR",
    re.IGNORECASE,
)
_QUIET = {
    "DO_NOT_TRACK": "1",
    "ANONYMIZED_TELEMETRY": "false",
    "OTEL_SDK_DISABLED": "true",
    "ORT_DISABLE_TELEMETRY": "1",
    "PYTHONUTF8": "1",
}


class AdapterSystem(Agent):
    adapter: Adapter = Field(exclude=True)

    @property
    def answers_itself(self) -> bool:
        return isinstance(self.adapter, Framework)

    @property
    def models(self) -> dict[str, str]:
        named = {CHAT: getattr(self.adapter, "model", None), EMBEDDINGS: getattr(self.adapter, "embedder", None)}
        return {route: model for route, model in named.items() if model}

    @property
    def needed_models(self) -> dict[str, str]:
        return self.models if self.adapter.calls_provider else {}

    @property
    def most_memories(self) -> int | None:
        return self.adapter.top_k if isinstance(self.adapter, Product) else None

    @cached_property
    def environment(self) -> Environment | None:
        return environment_of(type(self.adapter))

    @property
    def uses_run_model(self) -> bool:
        return self.answers_itself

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
        record = {**super().record(), "_target_": self.target, **options}
        record |= {"method": "query" if self.answers_itself else "retrieve", "revision": self.adapter.revision}
        if self.environment:
            record |= {"versions": self.environment.versions, "environment_sha256": self.environment.sha256}
        return record

    def cache_identity(self) -> object:
        identity = [self.record() | {"name": None}, self.adapter.model_dump(mode="json")]
        return [*without_secrets(identity), code.sha256] if (code := self.own_code) else identity

    @cached_property
    def _code(self) -> OwnCode:
        return OwnCode.imported(type(self.adapter).__module__, self.adapter.model_dump(mode="json"))

    @property
    def own_code(self) -> OwnCode | None:
        return None if type(self.adapter).__module__.startswith("memtrial.") else self._code

    @property
    def worker_count(self) -> int:
        if self.workers or not self.adapter.runs_in_parallel:
            return self.workers or 1
        return max(1, min(_DEFAULT_WORKERS, int(_gigabytes() / 2 / (self.adapter.gigabytes or 1))))

    @property
    def when_to_rerun(self) -> str:
        if "version" in type(self.adapter).model_fields:
            return "if the service has changed, set a new system.version, or add fresh=true"
        return super().when_to_rerun

    def redact(self, message: str) -> str:
        return redact(message, secrets_in(self.adapter.model_dump(mode="json")))

    def lacks(self) -> str | None:
        if self.environment and not self.environment.installed:
            return self.not_installed
        if self._lacks_postgres:
            return (
                f"not ready. Put PostgreSQL with pgvector on PATH, or conda for: memtrial systems install {self.name}"
            )
        unset = [key for key in self.adapter.required_keys if not os.environ.get(key)]
        return f"not ready. Set {' and '.join(unset)}, in the environment or in .env." if unset else None

    def install(self) -> None:
        if self.environment:
            self.environment.install()
        if self._lacks_postgres:
            say("Fetching PostgreSQL and pgvector from conda-forge")
            if outcome := conda_forge(_own_postgres().parent, *_POSTGRES):
                require(outcome, "PostgreSQL")

    @property
    def _lacks_postgres(self) -> bool:
        return self.adapter.starts_postgres and not postgres_programs(_own_postgres())

    def shown(self, history: History) -> str:
        return host.fingerprint(history)

    def ingest_arguments(self, history: History) -> list[str]:
        return [host.HISTORY.dump_json(history).decode()]

    @property
    def features(self) -> Collection[str]:
        return ["memories"]

    def stored(self, session: Session) -> int | None:
        count: int | None = session.call("stored", self.ingest_timeout)
        return count

    def open(self, router: RouterLink | None) -> Session:
        self.require_ready()
        return _Hosted(self, router)

    @property
    def target(self) -> str:
        return f"{type(self.adapter).__module__}.{type(self.adapter).__qualname__}"


class _Hosted(Session):
    def __init__(self, system: AdapterSystem, router: RouterLink | None) -> None:
        self._name = system.name
        python = system.environment.python if system.environment else Path(sys.executable)
        self._log = cache_folder().absolute() / "logs" / f"{type(system.adapter).__name__.lower()}.log"
        self._log.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            home = stack.enter_context(tempfile.TemporaryDirectory(prefix="memtrial-", ignore_cleanup_errors=True))
            log = stack.enter_context(self._log.open("ab"))
            self._process = AgentProcess(router, _variables(system.adapter, python, home), python, Path(home), log)
            stack.callback(self._process.close)
            try:
                self._process.call("load", START_SECONDS, host.__name__, host.Host.__name__)
                options = {name: getattr(system.adapter, name) for name in type(system.adapter).model_fields}
                self._instance = Instance(self._process, json.dumps({"target": system.target, "options": options}))
            except AgentError as error:
                raise UsageError(f"Cannot start {system.name}: {error}. Its output is in {self._log}.") from None
            self._cleanup = stack.pop_all()

    def call(self, method: str, seconds: float, *arguments: str) -> Any:
        try:
            return self._instance.call(method, seconds, *arguments)
        except AgentError as error:
            raise AgentError(error.status, f"{error}; its output is in {self._log}", lost=error.lost) from None

    def opened(self) -> OpenedFiles:
        return self._process.opened

    def cancel(self) -> None:
        self._process.cancelled.set()

    def close(self) -> None:
        with self._cleanup:
            try:
                if self._process.interrupt():
                    self.call("close", _CLOSE_SECONDS)
            except AgentError as error:
                warn(f"{self._name} may have left something behind: {error}")


def _gigabytes() -> float:
    """Return the memory of the machine, or of the container if that is less. It is 0 where it cannot be told."""
    sizes = []
    with suppress(AttributeError, ValueError, OSError):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(sizes, default=0) / 2**30


def _own_postgres() -> Path:
    return systems_folder() / "postgres" / "bin"


def _variables(adapter: Adapter, python: Path, home: str) -> dict[str, str]:
    downloads = cache_folder().absolute() / "downloads"
    return {
        "HF_HOME": str(Path("~/.cache/huggingface").expanduser()),
        "TIKTOKEN_CACHE_DIR": str(downloads / "tiktoken"),
        **{name: value for name, value in os.environ.items() if _PASSED.fullmatch(name) or name in adapter.keys},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), home),
        "PATH": os.pathsep.join([str(python.parent), os.environ.get("PATH", os.defpath), str(_own_postgres())]),
        **_QUIET,
    }
