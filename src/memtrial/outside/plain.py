"""A user's own class, with no base to inherit: reset(), ingest(context), and query or retrieve(question)."""

import json
import shutil
import sys
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from memtrial.errors import UsageError
from memtrial.io.own_code import OwnCode
from memtrial.io.secret_options import secrets_in, without_secrets
from memtrial.llm import migrations
from memtrial.llm.provider import Provider
from memtrial.outside import guests
from memtrial.outside.contract import Contract
from memtrial.outside.descriptions import description_of, note_of
from memtrial.outside.system import Outside
from memtrial.records import History
from memtrial.workers.environments import built_from, versions_on
from memtrial.workers.routed import own_process


class PlainClass(Outside):
    target: str = Field(exclude=True)
    options: dict[str, Any]
    method: Literal["query", "retrieve"] | None = Field(None, exclude=True)
    requirements: str | None = Field(None, min_length=1, exclude=True)
    python: str | None = Field(None, min_length=1, exclude=True)

    def contract(self) -> Contract:
        public, note = self.record(), note_of(self.target, self.interpreter)
        earlier = migrations.earlier_identities(public, self.model_dump(mode="json")["options"])
        guest = (guests.of_class, self.target, self.options, self._method, self.description, str(note))
        identities = [public | {"name": "custom"}, *earlier]  # a name is only a label
        return replace(
            self._usual(guest, identities),
            start=partial(own_process, python=self.interpreter),
            features=features_of(self.description.methods, self._method),
            shown=partial(shown_to, self.description.methods),
            secrets=secrets_in(self.options),
            one_worker_holds_two=True,
        )

    @property
    def holds_two_users(self) -> bool:
        return True  # as two objects in one process

    @property
    def answers_itself(self) -> bool:
        return self._method == "query"

    @property
    def kind(self) -> str:
        return "your own"

    @property
    def package(self) -> str:
        return self.requirements or self.python or ""

    @property
    def own_code(self) -> OwnCode:
        return self._code

    def depends_on(self, provider: Provider) -> bool:
        # Nobody knows beforehand whether the class calls it, so it counts only where the user has named one.
        return self.routed and not provider.is_default

    def install(self) -> None:
        _ = self.description

    def check(self) -> None:
        _ = self._method, self._code.sha256  # so that all the jobs of a sweep run the same code
        self.require_distinct(self.description.arguments)

    def require_distinct(self, arguments: Collection[str]) -> None:
        """Refuse an option that memtrial takes for its own, and that the class may be waiting for."""
        for name in ("workers", "concurrency", "requirements", "python"):
            if name in arguments and getattr(self, name) is not None:
                raise UsageError(
                    f"system.{name} is memtrial's own option, and is not passed on. Rename {self.target}'s."
                )

    def record(self) -> dict[str, Any]:
        record = {**super().record(), "_target_": self.target, "method": self._method, "sha256": self._code.sha256}
        return record | {"options": without_secrets(record["options"])} | self._versions

    @cached_property
    def interpreter(self) -> Path:
        if not (python := shutil.which(Path(self.python).expanduser()) if self.python else sys.executable):
            raise UsageError(f"system.python: there is no program {self.python}. Name one, such as .venv/bin/python.")
        if not self.requirements:
            return Path(python).absolute()
        if not (file := Path(self.requirements).expanduser()).is_file():
            raise UsageError(f"system.requirements: there is no file {self.requirements}.")
        return built_from(file, Path(python).absolute())

    @cached_property
    def description(self) -> guests.Description:
        return description_of(self.target, self.interpreter, secrets_in(self.options), routed=self.routed)

    @cached_property
    def _versions(self) -> dict[str, Any]:
        return {"versions": versions_on(self.description.import_path)} if self.requirements or self.python else {}

    @cached_property
    def _code(self) -> OwnCode:
        return OwnCode(self.target.rpartition(".")[0], self.description.import_path, self.options)

    @cached_property
    def _method(self) -> str:
        return choose_method(self.target, self.description.methods, self.method)


def shown_to(methods: Collection[str], history: History) -> str:
    """Return all that a class with these methods is shown of a history."""
    if not {"ingest.turns", "append.turns"}.intersection(methods):
        return history.text
    rows = [[t.id, t.speaker, t.text, t.time and t.time.isoformat(), t.session] for t in history.turns]
    return history.text + json.dumps(rows)


def features_of(offered: Collection[str], method: str) -> list[str]:
    return [name.rpartition(".")[2] for name in ("append", f"{method}.date", "memories") if name in offered]


def choose_method(name: str, offered: Collection[str], wanted: str | None = None) -> str:
    method = wanted or ("retrieve" if "retrieve" in offered and "query" not in offered else "query")
    if missing := [needed for needed in ("reset", "ingest", method) if needed not in offered]:
        raise UsageError(
            f"{name} has no {' or '.join(missing)}. A system needs reset(), ingest(context), "
            "and query(question) or retrieve(question)."
        )
    return method
