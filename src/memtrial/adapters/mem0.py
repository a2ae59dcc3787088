"""Mem0's open-source library, on an embedded Qdrant."""

from functools import partial
from typing import Any, ClassVar
from unittest.mock import patch

from memtrial.adapters.base import Product
from memtrial.adapters.memories import in_utc, people, role, with_date
from memtrial.adapters.turns import batches, spoken
from memtrial.parts import Count
from memtrial.records import History

_USER = "memtrial"


class Mem0(Product):
    variables: ClassVar[dict[str, str]] = {"MEM0_TELEMETRY": "false"}

    model: str
    embedder: str
    dimensions: Count
    batch_size: Count

    _memory: Any = None

    def reset(self) -> None:
        """A new folder each time: `delete_all` leaves recent messages, which enter the next prompt."""
        from mem0 import Memory

        self.close()
        folder = self.new_folder()
        router = {"openai_base_url": self.base_url}
        store = {"path": str(folder / "qdrant"), "embedding_model_dims": self.dimensions}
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
                self._memory.add(messages, user_id=_USER, metadata=metadata)

    def stored(self) -> int:
        return int(self._memory.vector_store.col_info().points_count)

    def retrieve(self, question: str) -> list[str]:
        found = self._memory.search(question, filters={"user_id": _USER}, top_k=self.top_k)["results"]
        return [with_date(hit["memory"], (hit.get("metadata") or {}).get("said_at")) for hit in found]

    def close(self) -> None:
        memory, self._memory = self._memory, None
        if memory:
            memory.vector_store.client.close()
            memory.close()
