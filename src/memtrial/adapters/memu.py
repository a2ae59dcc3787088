"""MemU's open-source library, in memory. Its prompts extract what concerns one user, so each speaker has a store."""

import asyncio
import json
import os
from pathlib import Path
from typing import Any, ClassVar

from pydantic import PrivateAttr

from memtrial.adapters.base import Additive, Product
from memtrial.adapters.memories import Item, blend, merged, role, sourced
from memtrial.adapters.turns import dated, sessions_by_person, spoken
from memtrial.records import History, Turn


class MemU(Additive, Product):
    id = "memtrial.adapters.memu.MemU"
    environment: ClassVar[str | None] = "memu"
    python: ClassVar[str] = "3.13"
    mislabelled_glibc: ClassVar[tuple[int, int] | None] = (34, 39)
    gigabytes: ClassVar[float | None] = 0.5

    model: str
    embedder: str

    _loop: asyncio.Runner = PrivateAttr(default_factory=asyncio.Runner)  # its clients are bound to one event loop
    _stores: dict[str, Any] = PrivateAttr(default_factory=dict)  # by speaker
    _sources: dict[str, list[str]] = PrivateAttr(default_factory=dict)  # by the id of an item
    _turns: tuple[Turn, ...] = ()
    _root: Path = Path()
    _user: dict[str, str] = PrivateAttr(default={"user_id": "memtrial"})

    def reset(self) -> None:
        """Its own `clear_memory` breaks the next ingest."""
        self._stores, self._sources, self._turns, self._root = {}, {}, (), self.new_folder()

    def ingest(self, history: History) -> None:
        for person, sessions in sessions_by_person(self._turns, history, self._stores):
            store = self._stores[person] = self._stores.get(person) or self._new_store(about_someone=bool(person))
            for number, turns in sessions:
                if turns[0].speaker:
                    modality, text = "conversation", json.dumps([_message(turn, person) for turn in turns])
                else:
                    modality, text = "document", "\n".join(map(dated, turns))
                file = self._root / f"{number}.txt"
                file.write_text(text, encoding="utf-8")
                added = self._loop.run(store.memorize(resource_url=str(file), modality=modality, user=self._user))
                for item in added["items"]:
                    self._sources.setdefault(item["id"], []).extend(turn.id for turn in turns)
        self._turns += history.turns

    def ingest_neighbour(self, history: History) -> None:
        self.copy_with(_user={"user_id": "neighbour"}, _sources={}, _turns=()).ingest(history)

    def stored(self) -> int:
        return sum(len(self._held(store)) for store in self._stores.values())

    def _held(self, store: Any) -> Any:
        return self._loop.run(store.list_memory_items(where=self._user))["items"]

    def memories(self) -> list[Item]:
        held = {person: self._held(store) for person, store in self._stores.items()}
        return merged({person: [(0, self._item(item)) for item in items] for person, items in held.items()})

    def _item(self, item: dict[str, Any]) -> Item:
        return sourced(item["summary"], self._sources.get(item["id"]))

    def retrieve(self, question: str) -> list[Item]:
        items, summaries = {}, {}
        for person, store in self._stores.items():
            found = self._loop.run(store.retrieve([{"role": "user", "content": {"text": question}}], self._user))
            items[person] = [(hit["score"], self._item(hit)) for hit in found["items"]]
            summaries[person] = [(hit["score"], hit["summary"]) for hit in found["categories"]]
        return blend(merged(items), merged(summaries), self.top_k)

    def _new_store(self, about_someone: bool) -> Any:
        from memu import MemoryService

        llm = {"base_url": self.base_url, "api_key": os.environ["OPENAI_API_KEY"]}
        return MemoryService(
            llm_profiles={"default": {**llm, "chat_model": self.model, "embed_model": self.embedder}},
            blob_config={"resources_dir": str(self._root / "resources")},
            memorize_config={} if about_someone else {"memory_types": ["profile", "event", "knowledge"]},
            retrieve_config={
                # With either of these two, a model may end the search before it reaches any memory item.
                "route_intention": False,
                "sufficiency_check": False,
                "item": {"top_k": self.top_k},
                "category": {"top_k": self.top_k},
                "resource": {"enabled": False},
            },
        )


def _message(turn: Turn, user: str) -> dict[str, str | None]:
    time = turn.time.isoformat(" ", "minutes") if turn.time else None
    return {"role": role(turn, user), "content": spoken(turn), "created_at": time}
