"""An agent that a program has already made, and hands to the library."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

from pydantic import Field

from memtrial.errors import UsageError
from memtrial.io.files import sha256_of_text
from memtrial.outside.contract import Contract
from memtrial.outside.guests import PlainGuest, methods_of
from memtrial.outside.plain import choose_method, features_of, shown_to
from memtrial.outside.system import Outside
from memtrial.workers.in_process import in_process


class LiveObject(Outside):
    agent: Any = Field(exclude=True)
    # Not all of an object's settings can be seen, so its outputs are reused only by a call that has this same token.
    attempt: str = Field("", exclude=True)

    def contract(self) -> Contract:
        methods = methods_of(self.agent)
        guest = (PlainGuest, self.agent, self._method)
        identities = [[self.record(), self.attempt]]
        return replace(
            self._usual(guest, identities),
            start=in_process,
            features=features_of(methods, self._method),
            shown=partial(shown_to, methods),
            hints=(),
        )

    @property
    def answers_itself(self) -> bool:
        return self._method == "query"

    @property
    def routed(self) -> bool:
        return False

    def record(self) -> dict[str, Any]:
        kind = type(self.agent)
        return {
            **super().record(),
            "_target_": f"{kind.__module__}.{kind.__qualname__}",
            "method": self._method,
            "sha256": sha256_of_text("".join(_sources(kind))),
        }

    def visible_settings(self) -> str:
        """A hash of its attributes that are plain values, or mappings of them."""
        return sha256_of_text(repr(_plain_values(getattr(self.agent, "__dict__", {}), depth=2)))

    def check(self) -> None:
        for option in ("workers", "concurrency"):
            if getattr(self, option) not in (None, 1):
                raise UsageError(f"system.{option} needs a class, which runs in workers. Use `memtrial run`.")

    @property
    def _method(self) -> str:
        return choose_method(type(self.agent).__name__, methods_of(self.agent))


def _plain_values(values: dict[Any, Any], depth: int) -> list[Any]:
    plain_ones = [pair for pair in values.items() if isinstance(pair[1], str | int | float | PurePath | None)]
    nested = [_plain_values(value, depth - 1) for value in values.values() if isinstance(value, dict) and depth > 1]
    return plain_ones + nested


def _sources(kind: type) -> Iterator[str]:
    """Method by method, since a notebook keeps the source of functions but not of classes."""
    for member in (member for base in kind.__mro__ for member in vars(base).values() if inspect.isfunction(member)):
        try:
            yield inspect.getsource(member)
        except OSError:
            constants = [constant for constant in member.__code__.co_consts if not inspect.iscode(constant)]
            yield repr((member.__code__.co_code, member.__code__.co_names, constants))
