"""An agent that a program has already made, and hands to the library."""

import inspect
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from logging import Logger
from pathlib import PurePath
from typing import Any

from pydantic import Field

from memtrial.errors import UsageError
from memtrial.io.files import sha256_of_text
from memtrial.outside.contract import Contract
from memtrial.outside.guests import PlainGuest, methods_of
from memtrial.outside.plain import choose_method, features_of, shown_to
from memtrial.outside.system import Outside
from memtrial.parts import class_path
from memtrial.workers.in_process import in_process

_MOST_VALUES = 1_000_000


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
            "_target_": class_path(self.agent),
            "method": self._method,
            "sha256": sha256_of_text("".join(_sources(kind))),
        }

    def visible_settings(self) -> str:
        """A hash of all that its attributes hold, at any depth. One that holds too much is like no other."""
        values = list(islice(_values_in(self.agent), _MOST_VALUES))
        return sha256_of_text(repr(values)) if len(values) < _MOST_VALUES else uuid.uuid4().hex

    def check(self) -> None:
        for option in ("workers", "concurrency"):
            if getattr(self, option) not in (None, 1):
                raise UsageError(f"system.{option} needs a class, which runs in workers. Use `memtrial run`.")

    @property
    def _method(self) -> str:
        return choose_method(type(self.agent).__name__, methods_of(self.agent))


def _values_in(root: object) -> Iterator[object]:
    """Yield each plain value that can be reached from an object, and the name of each class and function."""
    waiting, seen = [root], {}
    while waiting:
        value = waiting.pop()
        if isinstance(value, str | bytes | int | float | PurePath | None):
            yield value
        elif inspect.ismodule(value) or inspect.isclass(value) or inspect.isroutine(value) or isinstance(value, Logger):
            yield getattr(value, "__qualname__", None)  # what lies behind these is the whole program
        elif id(value) not in seen:
            seen[id(value)] = value
            yield type(value).__qualname__
            if isinstance(value, dict):
                waiting += chain(*value.items())
            elif isinstance(value, list | tuple | set | frozenset):
                waiting += value
            with suppress(TypeError):  # its attributes, from its __dict__ or its slots
                waiting.append(object.__getstate__(value))


def _sources(kind: type) -> Iterator[str]:
    """Method by method, since a notebook keeps the source of functions but not of classes."""
    for member in (member for base in kind.__mro__ for member in vars(base).values() if inspect.isfunction(member)):
        try:
            yield inspect.getsource(member)
        except OSError:
            constants = [constant for constant in member.__code__.co_consts if not inspect.iscode(constant)]
            yield repr((member.__code__.co_code, member.__code__.co_names, constants))
