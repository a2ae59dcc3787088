"""MCP servers as systems: any that the user names, and bundled ones whose packages are pinned."""

import importlib.util
import os
import shutil
import sys
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from memtrial.agents import wording
from memtrial.agents.address import STORE, Address
from memtrial.agents.system import Writer
from memtrial.agents.toolbox import Toolbox
from memtrial.errors import UsageError
from memtrial.io.secret_options import secrets_in
from memtrial.outside.contract import Contract
from memtrial.systems.base import Freshness
from memtrial.workers.environments import Environment
from memtrial.workers.node import NodeEnvironment
from memtrial.workers.routed import Site


class Server(Writer):
    prompts = (wording.ANSWER, wording.INGEST, wording.LOOP)

    read_tools: list[str] | None = Field(min_length=1)
    env: dict[str, str]

    @field_validator("env", mode="before")
    @classmethod
    def _as_text(cls, env: Any) -> Any:
        if not isinstance(env, dict):
            return {} if env is None else env
        return {name: str(value).lower() if isinstance(value, bool) else value for name, value in env.items()}

    @abstractmethod
    def _address(self) -> Address: ...

    def contract(self) -> Contract:
        secrets = secrets_in(self.model_dump(mode="json"))
        return replace(super().contract(), secrets=secrets, never_resets=True)

    def toolbox(self, site: Site, beside: Toolbox | None) -> Toolbox:
        self.require_ready()
        from memtrial.agents.server_tools import ServerTools

        return ServerTools(self._address(), self.read_tools, self.contract(), site)

    def check(self) -> None:
        super().check()
        if STORE not in str(self.model_dump(exclude={"name", "read_tools"})):
            raise UsageError(
                f"Nothing gives the server a store of its own, so it would mix episodes, and could write into your "
                f"real memory. Put {STORE} where it takes its folder or namespace: in system.command, system.env, "
                f"system.url or system.headers, as in system.env.MEMORY_FILE_PATH={STORE}/memory.jsonl."
            )

    def lacks(self) -> str | None:
        if importlib.util.find_spec("mcp"):
            return None
        return "not ready. Install the extra mcp: pip install '.[mcp]' in memtrial's folder."


class OwnServer(Server):
    id = "memtrial.agents.servers.OwnServer"

    command: list[str] | None = Field(min_length=1)
    url: str | None = Field(pattern="^https?://")
    headers: dict[str, str]

    @model_validator(mode="after")
    def _one_way_to_reach_it(self) -> Self:
        if self.command and (self.url or self.headers):
            raise ValueError("url and headers are for a server that is running already, and not for a command")
        if self.url and self.env:
            raise ValueError("env is for a command; a url takes headers")
        return self

    def contract(self) -> Contract:
        # One question at a time, so that a call which the server makes to the router is known to be that one's.
        hints = [] if self.concurrency else ["concurrency"]
        unseen = bool(self.url) or not self.routed
        return replace(super().contract(), concurrency=self.concurrency or 1, hints=hints, spends_elsewhere=unseen)

    @property
    def kind(self) -> str:
        return "your own"

    @property
    def holds_two_users(self) -> bool:
        return bool(self.url)  # as two namespaces of one server

    @property
    def fresh_by(self) -> Freshness:
        return Freshness.UNKNOWN  # even a command may fetch the newest release, as npx does

    def lacks(self) -> str | None:
        unnamed = "not ready. Name the server, with system.command=[PROGRAM,ARGUMENT,…] or system.url=ADDRESS."
        return super().lacks() if self.command or self.url else unnamed

    def check(self) -> None:
        if not (self.command or self.url):
            self.require_ready()
        super().check()
        self._address()

    def _address(self) -> Address:
        if not self.command:
            return Address(self.headers, url=str(self.url))
        program, *arguments = self.command
        path = os.pathsep.join(
            [self.env.get("PATH") or os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)]
        )
        if not (found := shutil.which(os.path.expanduser(program), path=path)):  # noqa: PTH111
            several = " Write each word as an item, as in [npx,-y,NAME]." if " " in program else ""
            raise UsageError(f"system.command: there is no program {program}.{several}")
        values = {name: _from_here(value) for name, value in self.env.items()}
        return Address(values, [str(Path(found).absolute()), *map(_from_here, arguments)])


class PinnedServer(Server):
    id = "memtrial.agents.servers.PinnedServer"

    environment: str = Field(exclude=True)
    oldest_python: str | None = Field(None, exclude=True)  # for a server from PyPI; the others are from npm
    program: list[str] = Field(min_length=1)

    @property
    def kind(self) -> str:
        return "MCP server"

    @property
    def package(self) -> str:
        return " ".join(next(iter(self._packages.versions.items())))

    def record(self) -> dict[str, Any]:
        return super().record() | {"versions": self._packages.versions, "environment_sha256": self._packages.sha256}

    def lacks(self) -> str | None:
        return super().lacks() if self._packages.installed else self.not_installed

    def install(self) -> None:
        self._packages.install()

    @cached_property
    def _packages(self) -> Environment | NodeEnvironment:
        return (
            Environment(self.environment, self.oldest_python)
            if self.oldest_python
            else NodeEnvironment(self.environment)
        )

    def _address(self) -> Address:
        program, *arguments = self.program
        return Address(self.env, [str(self._packages.programs / program), *arguments])


def _from_here(word: str) -> str:
    """Make a path absolute, since the server works in a scratch folder. A bare word such as `serve` is no path."""
    is_path = any(sign in word for sign in "./\\") and os.path.exists(word)  # noqa: PTH110
    return str(Path(word).absolute()) if is_path else word
