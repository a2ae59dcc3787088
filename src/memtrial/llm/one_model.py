"""Notices that an address and a name have come to mean another model, so that a run does not mix the two."""

from collections import defaultdict
from typing import NamedTuple

from memtrial.io.console import warn
from memtrial.llm.messages import Reply


class Source(NamedTuple):
    address: str
    route: str
    name: str
    relayed: bool  # whether outside code asks
    streamed: bool  # some gateways name the model in another way then


class OneModel:
    """Replies that give two names by turns are no change of model. The run records those as a doubt."""

    def __init__(self) -> None:
        # The first and the last row of the cache that was used, for each model that answered.
        self._rows: dict[Source, dict[str, tuple[int, int]]] = defaultdict(dict)
        self._current: dict[Source, tuple[str, int]] = {}  # the model, and its first row

    def note(self, source: Source, reply: Reply) -> None:
        if reply.model:
            first, last = self._rows[source].get(reply.model, (reply.row, reply.row))
            self._rows[source][reply.model] = min(first, reply.row), max(last, reply.row)

    def accepts(self, source: Source, reply: Reply) -> bool:
        model, since = self._current.get(source, (reply.model, 0))
        return reply.model in (model, None) or reply.row > since

    def settle(self) -> list[Source]:
        """Refuse from now on the replies of each model that a later one has replaced, and return where that was."""
        replaced = []
        for source, rows in self._rows.items():
            *older, newest = sorted(rows, key=rows.__getitem__)
            if older and source not in self._current and all(rows[model][1] < rows[newest][0] for model in older):
                self._current[source] = newest, rows[newest][0]
                replaced.append(source)
                warn(
                    f"{source.name} at {source.address} was {' and '.join(older)}, and is now {newest}. "
                    "The older replies are asked for again, so that the run has one model."
                )
        return replaced
