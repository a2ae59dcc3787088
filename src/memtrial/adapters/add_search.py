"""A service that speaks the Add/Search contract of the Agent Memory Leaderboard. See docs/reference/systems.md."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, ClassVar

from pydantic import Field

from memtrial.adapters.base import AddedOption, Additive, ServiceClient
from memtrial.adapters.memories import in_utc, is_assistant, new_name, people, role, with_date
from memtrial.adapters.service import Service
from memtrial.adapters.turns import sessions, spoken
from memtrial.parts import Count
from memtrial.records import History, Turn

_KEY = "MEMORY_API_KEY"
_ATTEMPTS = 6  # a repeated request_id adds nothing
_WORDS_A_REQUEST, _RESULTS = 2000, 100  # as entrants report them of the leaderboard
Route = Annotated[str, Field(pattern=r"^/[^?#\s]*$")]


class AddSearch(Additive, ServiceClient):
    id = "memtrial.adapters.add_search.AddSearch"
    keys: ClassVar[tuple[str, ...]] = (_KEY,)

    batch_size: Count
    add_route: Route
    search_route: Route
    health_route: Route | None
    as_leaderboard: AddedOption = False

    _user: str = ""
    _speaker: str = ""  # the first person to speak
    _sessions: int = 0
    _dated: bool = False

    def reset(self) -> None:
        """Take a new user_id. The contract cannot delete, so that alone keeps histories apart."""
        if self.health_route and not self._user:
            Service(self.url, os.environ.get(_KEY)).send("GET", self.health_route)  # once, so a wrong url fails fast
        self._user, self._speaker, self._sessions, self._dated = new_name(), "", 0, False

    def ingest(self, history: History) -> None:
        self._speaker = self._speaker or people(history)[0]
        self._dated |= any(turn.time for turn in history.turns)
        for turns in sessions(history):
            self._sessions += 1
            for batch in self._batches([_message(turn, self._speaker) for turn in turns if turn.text.strip()]):
                ids = {"request_id": new_name(), "user_id": self._user, "session_id": f"{self._user}-{self._sessions}"}
                reply = self._service.call("POST", self.add_route, {**ids, "messages": batch})
                if reply.get("success") is not True or any(reply.get(name, id) != id for name, id in ids.items()):
                    raise ValueError(f'{self.add_route} should give "success": true, with the ids that it was sent')

    def _batches(self, messages: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
        """Split a session between messages, before it passes either limit. A longer message goes whole, by itself."""
        batch: list[dict[str, Any]] = []
        for message in messages:
            words = sum(len(each["content"].split()) for each in (*batch, message))
            if len(batch) == self.batch_size or (self.as_leaderboard and batch and words > _WORDS_A_REQUEST):
                yield batch
                batch = []
            batch.append(message)
        if batch:
            yield batch

    def retrieve(self, question: str) -> list[str]:
        asked = max(self.top_k, _RESULTS) if self.as_leaderboard else self.top_k
        search = {"query": question, "user_id": self._user, "top_k": asked}
        match self._service.call("POST", self.search_route, search):
            case {"data": list(hits)} if all(isinstance(h, dict) and isinstance(h.get("content"), str) for h in hits):
                return [self._shown(hit) for hit in hits]
        raise ValueError(f'{self.search_route} should give {{"data": [{{"id": …, "content": "text"}}, …]}}')

    @property
    def _service(self) -> Service:
        return Service(self.url, os.environ.get(_KEY), _ATTEMPTS)

    def _shown(self, hit: dict[str, Any]) -> str:
        """Put a memory's date before it, if that is in ISO 8601. With no timestamps sent, it would be today's."""
        if self._dated and isinstance(time := hit.get("created_at"), str):
            with suppress(ValueError):
                return with_date(hit["content"], time)
        return str(hit["content"])


def _message(turn: Turn, user: str) -> dict[str, Any]:
    """Return a message, with the speaker's name in its content unless the role says it all."""
    named = not is_assistant(turn) and turn.speaker.lower() != "user"
    time = {"timestamp": round(in_utc(turn.time).timestamp() * 1000)} if turn.time else {}
    return {"role": role(turn, user), "content": spoken(turn) if named else turn.text, **time}
