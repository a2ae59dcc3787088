"""Mem0's open-source library, on an embedded Qdrant."""

from functools import partial
from typing import Any, ClassVar
from unittest.mock import patch

from pydantic import PrivateAttr

from memtrial.adapters.base import Product
from memtrial.adapters.memories import Item, in_utc, people, role, sourced, with_date
from memtrial.adapters.service import embedding_size
from memtrial.adapters.turns import batches, spoken
from memtrial.parts import Count
from memtrial.records import History

_USER = "memtrial"


class Mem0(Product):
    environment: ClassVar[str | None] = "mem0"
    variables: ClassVar[dict[str, str]] = {"MEM0_TELEMETRY": "false"}
    gigabytes: ClassVar[float | None] = 0.5

    model: str
    embedder: str
    dimensions: Count
    batch_size: Count

    _memory: Any = None
    _sources: dict[str, list[str]] = PrivateAttr(default_factory=dict)  # by the id of a memory

    def reset(self) -> None:
        """A new folder each time: `delete_all` leaves recent messages, which enter the next prompt."""
        from mem0 import Memory

        self.close()
        folder, self._sources = self.new_folder(), {}
        router = {"openai_base_url": self.base_url}
        store = {"path": str(folder / "qdrant"), "embedding_model_dims": embedding_size(self.base_url, self.embedder)}
        self._memory = Memory.from_config(
            {
                "llm": {"provider": "openai", "config": {"model": self.model, **router}},
                "embedder": {"provider": "openai", "config": {"model": self.embedder, **router}},
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": str(folder / "history.db"),
            }
        )

    def ingest(self, history: History) -> None:
        from mem0.memory import main

        user = people(history)[0]
        for turns in batches(history, self.batch_size):
            time = turns[0].time
            messages = [{"role": role(turn, user), "content": spoken(turn)} for turn in turns]
            metadata = {"said_at": in_utc(time).isoformat()} if time else {}
            # The prompt resolves "yesterday" against an observation date. Only the hosted `add` takes one, so the
            # library would put today's there.
            prompt = partial(main.generate_additive_extraction_prompt, timestamp=time and time.date().isoformat())
            with patch.object(main, "generate_additive_extraction_prompt", prompt):
                added = self._memory.add(messages, user_id=_USER, metadata=metadata)
            for memory in added["results"]:
                self._sources.setdefault(memory["id"], []).extend(turn.id for turn in turns)

    def stored(self) -> int:
        return int(self._memory.vector_store.col_info().points_count)

    def retrieve(self, question: str) -> list[Item]:
        found = self._memory.search(question, filters={"user_id": _USER}, top_k=self.top_k)["results"]
        return list(map(self._item, found))

    def memories(self) -> list[Item]:
        return list(map(self._item, self._memory.get_all(filters={"user_id": _USER}, top_k=self.stored())["results"]))

    def _item(self, hit: dict[str, Any]) -> Item:
        text = with_date(hit["memory"], (hit.get("metadata") or {}).get("said_at"))
        return sourced(text, self._sources.get(hit["id"]))

    def close(self) -> None:
        memory, self._memory = self._memory, None
        if memory:
            memory.vector_store.client.close()
            memory.close()
