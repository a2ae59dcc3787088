"""The replies that one stage can draw on, and those that it did use."""

import json
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from pathlib import Path

from pydantic import TypeAdapter

from memtrial.errors import UsageError
from memtrial.io.files import write_json_lines
from memtrial.io.paths import cache_folder
from memtrial.llm.cache import ReplyCache
from memtrial.llm.catalog import family
from memtrial.llm.messages import Outcome, Reader, Reply, T
from memtrial.llm.one_model import OneModel
from memtrial.records import OK


class ReplyStore:
    """The user's cache, behind an optional file of the replies that this stage used last time.

    That file travels through DVC, so a colleague rebuilds the same bytes whatever their own cache holds.
    """

    def __init__(self, file: Path | None = None) -> None:
        self._file = file
        self._earlier = _read_replies(file) if file and file.is_file() else {}
        self._used: dict[str, Reply] = {}
        self.models = OneModel()

    @cached_property
    def cache(self) -> ReplyCache:
        return ReplyCache(cache_folder())

    def find(
        self, key: str, read: Reader[T], loaded: str | None = None, asked: str = "", *, newest: bool = False
    ) -> Outcome[T] | None:
        """Return the first stored reply that can be read, or the newest.

        On a server that swaps models it must be from the `loaded` one; if that is not known, from the last one used.
        """
        cached, earlier = self.cache.get(key), []
        if (carried := self._earlier.get(key)) and (carried in cached or not self._is_discarded(key, carried)):
            earlier = [next((reply for reply in cached if reply == carried), carried)]  # with its time and price
        replies = earlier + cached
        if replies and not loaded:
            loaded = (earlier or replies)[-1].loaded
        for reply in earlier + cached[:: -1 if newest else 1]:
            usable = not reply.aborted and (not loaded or _is_from(reply, loaded, asked))
            if usable and (value := read(reply)) is not None:
                return self.use(key, reply, value)
        return None

    def use(self, key: str, reply: Reply, value: T) -> Outcome[T]:
        if self._file:
            self._used[key] = reply
        return Outcome(OK, value, reply)

    def carried(self, key: str) -> Reply | None:
        """Return the reply that the file has under a key."""
        return self._earlier.get(key)

    def carry(self, keys: Iterable[str]) -> None:
        """Keep these replies in the file, though nothing has asked for them."""
        for key in keys if self._file else ():
            if key not in self._used:
                self.find(key, lambda reply: reply, newest=True)

    def forget(self, key: str) -> None:
        """Leave a reply out of the file, though it was found."""
        self._used.pop(key, None)

    def discard(self, key: str) -> None:
        """Never replay what is stored under a key so far, since nothing could be made of it."""
        if carried := self._earlier.pop(key, None):
            self.cache.add(key, carried, discarded=True)
        self.cache.discard(key)
        self.forget(key)

    def save(self, trace: Iterable[object] = ()) -> None:
        """Write the replies that were used, and then the lines of the stage's trace."""
        if self._file is None:
            return
        # The file is about to forget the replies that went unused, and they were paid for too.
        for key, reply in self._earlier.items():
            if reply not in self.cache.get(key) and not self._is_discarded(key, reply):
                self.cache.add(key, reply)
        replies = ({"key": key, **self._used[key].stored()} for key in sorted(self._used))
        write_json_lines(self._file, chain(replies, trace))

    def close(self) -> None:
        if "cache" in self.__dict__:
            self.cache.close()

    def _is_discarded(self, key: str, reply: Reply) -> bool:
        return reply in self.cache.get(key, discarded=True)


def _is_from(reply: Reply, loaded: str, asked: str) -> bool:
    """Return whether a reply is from the loaded model. One that does not record that is judged by its name."""
    if reply.loaded:
        return reply.loaded == loaded
    return not reply.model or family(reply.model) in (family(asked), family(loaded.rpartition("|")[0]))


def _read_replies(file: Path) -> dict[str, Reply]:
    adapter = TypeAdapter(Reply)
    try:
        rows = map(json.loads, filter(None, file.read_bytes().splitlines()))
        return {bytes.fromhex(row["key"]).hex(): adapter.validate_python(row) for row in rows if "trace" not in row}
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{file} is damaged. Restore it with `dvc checkout --force`, or delete it.") from None
