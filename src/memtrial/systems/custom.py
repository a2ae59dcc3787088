"""A user's own class, with no base to inherit: reset(), ingest(context), and query or retrieve(question)."""

import json
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from memtrial.errors import UsageError
from memtrial.files import sha256_of_text
from memtrial.systems.base import Agent, AgentError, Session
from memtrial.systems.process import AgentProcess
from memtrial.systems.sources import source_files

_START_SECONDS = 600


class Custom(Agent):
    target: str = Field(pattern=r"^[\w.]+\.\w+$", exclude=True)
    options: dict[str, Any]
    method: Literal["query", "retrieve"] | None = Field(None, exclude=True)

    @property
    def answers_itself(self) -> bool:
        return self._method == "query"

    @cached_property
    def files(self) -> dict[str, Path]:
        return source_files(self.target.rpartition(".")[0], self._description["path"])

    def check(self) -> None:
        _ = self._method

    def record(self) -> dict[str, Any]:
        return {**super().record(), "_target_": self.target, "method": self._method, "sha256": self._source_hash}

    def open(self) -> Session:
        process = self._loaded()[0]
        try:
            process.call("create", _START_SECONDS, json.dumps(self.options))
        except AgentError as error:
            process.close()
            raise UsageError(f"Cannot make a {self.target}: {error}. Pass arguments as +system.NAME=VALUE.") from None
        return process

    @cached_property
    def _source_hash(self) -> str:
        texts = {name: file.read_bytes().replace(b"\r\n", b"\n").hex() for name, file in self.files.items()}
        return sha256_of_text(json.dumps(texts))

    @cached_property
    def _method(self) -> str:
        return choose_method(self.target, self._description["methods"], self.method)

    @cached_property
    def _description(self) -> dict[str, list[str]]:
        """Its methods, and the import path once it is loaded."""
        process, description = self._loaded()
        process.close()
        return description

    def _loaded(self) -> tuple[AgentProcess, dict[str, list[str]]]:
        process, (module, _, name) = AgentProcess(), self.target.rpartition(".")
        try:
            return process, process.call("load", _START_SECONDS, module, name)
        except AgentError as error:
            process.close()
            raise UsageError(
                f"system._target_: cannot import {self.target} from the working folder: "
                f"{str(error).removeprefix('load raised ')}."
            ) from None


def choose_method(name: str, offered: Collection[str], wanted: str | None = None) -> str:
    method = wanted or ("retrieve" if "retrieve" in offered and "query" not in offered else "query")
    if missing := [needed for needed in ("reset", "ingest", method) if needed not in offered]:
        raise UsageError(
            f"{name} has no {' or '.join(missing)}. A system needs reset(), ingest(context), "
            "and query(question) or retrieve(question)."
        )
    return method
