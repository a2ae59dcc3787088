"""A memory service in any language, behind three routes. docs/reference/systems.md describes them."""

import os
from typing import Any, ClassVar, TypeGuard

from memtrial.adapters.base import ServiceClient
from memtrial.adapters.memories import Item, new_name
from memtrial.adapters.service import Service
from memtrial.records import History

_KEY = "MEMORY_API_KEY"


def _are_items(value: object) -> TypeGuard[list[Item]]:
    return isinstance(value, list) and all(
        isinstance(item, str) or (isinstance(item, dict) and "text" in item) for item in value
    )


class Http(ServiceClient):
    id = "memtrial.adapters.http.Http"
    keys: ClassVar[tuple[str, ...]] = (_KEY,)

    _namespace: str | None = None
    _stored: int | None = None
    _held: Any = None

    def reset(self) -> None:
        self.close()
        self._namespace, self._stored = new_name(), None
        self._post("reset")

    def ingest(self, history: History) -> None:
        turns = [
            {
                "id": turn.id,
                "speaker": turn.speaker or None,
                "text": turn.text,
                "time": turn.time and turn.time.isoformat(),
                "session": turn.session,
            }
            for turn in history.turns
        ]
        reply = self._post("ingest", turns=turns, openai_base_url=self.base_url)
        stored, self._held = reply.get("stored"), reply.get("memories")
        self._stored = stored if isinstance(stored, int) else None

    def stored(self) -> int | None:
        return self._stored

    def memories(self) -> list[Item] | None:
        return self._held if _are_items(self._held) else None

    def retrieve(self, question: str) -> list[Item]:
        memories = self._post("retrieve", question=question, top_k=self.top_k).get("memories")
        if not _are_items(memories):
            raise ValueError('/retrieve should give {"memories": ["text", …]}')
        return memories

    def close(self) -> None:
        if self._namespace:
            self._post("reset")

    def _post(self, route: str, **fields: object) -> dict[str, Any]:
        service = Service(self.url, os.environ.get(_KEY))
        return service.call("POST", f"/{route}", {"namespace": self._namespace, **fields})
