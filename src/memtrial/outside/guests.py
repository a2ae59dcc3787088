"""Gives each way of writing a system the same methods, inside its worker. It imports only the standard library.

A guest has `reset()`, `ingest(history)`, `append(history)`, `ask(question, date)`, `stored()`, `memories()` and
`close()`. It is shown histories and the words of questions, and nothing else.
"""

import inspect
import os
import sys
from collections.abc import Callable, Iterator, ValuesView
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from memtrial.adapters.memories import text_of
from memtrial.errors import UsageError
from memtrial.records import History, Passage
from memtrial.workers.host import load

TRANSCRIPT = "transcript"  # what `ask` gives in place of all the lines of the history
_METHODS = ("reset", "ingest", "append", "query", "retrieve", "memories")
_OPTIONAL = (("ingest", "turns"), ("append", "turns"), ("query", "date"), ("retrieve", "date"))


class Description(NamedTuple):
    """What is known of a class without making one."""

    methods: list[str]  # with the optional arguments that they name, such as "ingest.turns"
    arguments: list[str]  # of its constructor
    bases: list[str]
    import_path: list[str]


class Guest:
    """What a system need not have."""

    def stored(self) -> int | None:
        return None

    def close(self) -> None:
        """The worker ends next."""


class PlainGuest(Guest):
    """An object that inherits nothing. Any of its methods may be async."""

    def __init__(self, agent: Any, method: str) -> None:
        self._agent, self._method, self._offered = agent, method, methods_of(agent)

    def reset(self) -> Any:
        return _then(self._agent.reset(), _nothing)

    def ingest(self, history: History) -> Any:
        return self._take_in("ingest", history)

    def append(self, history: History) -> Any:
        return self._take_in("append", history)

    def ask(self, question: str, date: datetime | None) -> Any:
        more = {"date": date} if f"{self._method}.date" in self._offered else {}
        return _then(getattr(self._agent, self._method)(question, **more), partial(_items, self._method))

    def memories(self) -> Any:
        return _then(self._agent.memories(), partial(_items, "memories"))

    def _take_in(self, method: str, history: History) -> Any:
        more = {"turns": list(history.turns)} if f"{method}.turns" in self._offered else {}
        return _then(getattr(self._agent, method)(history.text, **more), _nothing)


class MemoryGuest(Guest):
    """A `Memory`, whose `ingest` returns the way to search."""

    def __init__(self, memory: Any) -> None:
        self._memory = memory
        self.reset()

    def reset(self) -> None:
        self._recall: Callable[[str], Any] = lambda question: ()
        self._transcript: tuple[Passage, ...] = ()

    def ingest(self, history: History) -> None:
        self._recall, self._transcript = self._memory.ingest(history), history.transcript

    def append(self, history: History) -> None:
        self._recall, self._transcript = self._memory.append(history), self._transcript + history.transcript

    def ask(self, question: str, date: datetime | None) -> Any:
        found = self._recall(question)
        whole = found and isinstance(found, list | tuple) and tuple(found) == self._transcript
        return TRANSCRIPT if whole else _items("retrieve", found)


class AdapterGuest:
    """A `Product` or a `Framework`."""

    def __init__(self, adapter: Any, method: str) -> None:
        self._adapter, self._method = adapter, method

    def ask(self, question: str, date: datetime | None) -> Any:
        return _then(getattr(self._adapter, self._method)(question), partial(_items, self._method))

    def memories(self) -> list[Any] | None:
        """Return the store sorted by text, since a product's own order may come from random ids."""
        items = self._adapter.memories()
        return None if items is None else _items("memories", sorted(items, key=lambda i: (text_of(i), str(i))))

    def __getattr__(self, method: str) -> Any:
        call = getattr(self._adapter, method)
        return call if method == "stored" else lambda *arguments: _then(call(*arguments), _nothing)


def of_class(target: str, options: dict[str, Any], method: str, expected: Description, note: str) -> PlainGuest:
    """Make a plain class, unless it is not as the file `note` remembers it."""
    if describe(target)[:3] != expected[:3]:
        Path(note).unlink(missing_ok=True)
        raise UsageError("its methods are not those of its last import. Run the command again")
    return PlainGuest(load(target)(**options), method)


def of_memory(target: str, options: dict[str, Any]) -> MemoryGuest:
    return MemoryGuest(load(target).model_validate(options))


def of_adapter(target: str, options: dict[str, Any], method: str) -> AdapterGuest:
    os.environ.update((kind := load(target)).variables)
    return AdapterGuest(kind.model_validate(options), method)


def describe(target: str) -> Description:
    kind = load(target)
    bases = [f"{base.__module__}.{base.__name__}" for base in getattr(kind, "__mro__", ())]
    return Description(methods_of(kind), _parameters(kind, "__init__"), bases, list(map(str, sys.path)))


def methods_of(agent: object) -> list[str]:
    methods = [name for name in _METHODS if callable(getattr(agent, name, None))]
    return methods + [f"{method}.{name}" for method, name in _OPTIONAL if name in _parameters(agent, method)[1:]]


def _parameters(owner: object, method: str) -> list[str]:
    try:
        names = list(inspect.signature(getattr(owner, method)).parameters)
    except (AttributeError, TypeError, ValueError):
        return []
    unbound = isinstance(owner, type) and inspect.isfunction(inspect.getattr_static(owner, method, None))
    return names[unbound:]


def _then(value: Any, convert: Callable[[Any], Any]) -> Any:
    async def later() -> Any:
        return convert(await value)

    return later() if inspect.isawaitable(value) else convert(value)


def _nothing(value: Any) -> None:
    """Leave a return value in the worker, since it may be any object."""


def _items(method: str, value: Any) -> list[Any] | None:
    """Return what a method gave, as JSON can hold it. Anything but text is a fault, never an answer."""
    if value is None:
        return None
    items = list(value) if isinstance(value, list | tuple | Iterator | ValuesView) else [value]
    return [_text(method, item) if method == "query" else _item(method, item) for item in items]


def _item(method: str, item: Any) -> Any:
    if isinstance(item, Passage):
        return {"text": _text(method, item.text), "turns": list(item.turn_ids), "rank": item.rank}
    if not isinstance(item, dict):
        return _text(method, item)
    sources = item.get("sources")
    if "text" not in item or not isinstance(sources, list | tuple | set | None):
        raise TypeError(f'an item of {method} should be text, or {{"text": …, "sources": [turn ids]}}')
    if sources is None:
        return _text(method, item["text"])
    if odd := [source for source in sources if not isinstance(source, str | int)]:
        raise TypeError(f"the sources of {method} should be ids of turns, not {type(odd[0]).__name__}")
    return {"text": _text(method, item["text"]), "sources": sorted(map(str, sources))}


def _text(method: str, value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise TypeError(f"{method} should return text or a list of texts, not {type(value).__name__}")
    return str(value).encode(errors="replace").decode()
