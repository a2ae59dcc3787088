"""Mem0's open-source library, on an embedded Qdrant."""

import sys
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, ClassVar
from unittest.mock import patch

from pydantic import PrivateAttr

from memtrial.adapters.base import AddedOption, Additive, Download, Product
from memtrial.adapters.memories import Item, in_utc, people, role, sourced, with_date
from memtrial.adapters.service import embedding_size
from memtrial.adapters.turns import batches, spoken
from memtrial.parts import Count
from memtrial.records import History

_SPACY_MODEL = Download("spacy", "en_core_web_sm-3.8.0", "en_core_web_sm/__init__.py")


class Mem0(Additive, Product):
    id = "memtrial.adapters.mem0.Mem0"
    environment: ClassVar[str | None] = "mem0"
    variables: ClassVar[dict[str, str]] = {"MEM0_TELEMETRY": "false"}
    gigabytes: ClassVar[float | None] = 1

    model: str
    embedder: str
    dimensions: Count
    batch_size: Count
    as_shipped: AddedOption = False

    _memory: Any = None
    _user_id: str = "memtrial"
    _user: str = ""  # the first person to speak
    _sources: dict[str, list[str]] = PrivateAttr(default_factory=dict)  # by the id of a memory

    @property
    def chosen_environment(self) -> str:
        return "mem0-nlp" if self.as_shipped else "mem0"

    @property
    def downloads(self) -> Sequence[Download]:
        return [_SPACY_MODEL] if self.as_shipped else []

    @property
    def install_options(self) -> Sequence[str]:
        return [] if self.as_shipped else ["as_shipped=false"]

    def reset(self) -> None:
        """A new folder each time: `delete_all` leaves recent messages, which enter the next prompt."""
        from mem0 import Memory

        self.close()
        if self.as_shipped:
            _load_matching()
        folder, self._sources, self._user = self.new_folder(), {}, ""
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

        user = self._user = self._user or people(history)[0]
        for turns in batches(history, self.batch_size):
            time = turns[0].time
            messages = [{"role": role(turn, user), "content": spoken(turn)} for turn in turns]
            metadata = {"said_at": in_utc(time).isoformat()} if time else {}
            # The prompt resolves "yesterday" against an observation date. Only the hosted `add` takes one, so the
            # library would put today's there.
            prompt = partial(main.generate_additive_extraction_prompt, timestamp=time and time.date().isoformat())
            with patch.object(main, "generate_additive_extraction_prompt", prompt):
                added = self._memory.add(messages, user_id=self._user_id, metadata=metadata)
            for memory in added["results"]:
                self._sources.setdefault(memory["id"], []).extend(turn.id for turn in turns)

    def ingest_neighbour(self, history: History) -> None:
        self.copy_with(_user_id="neighbour", _user="", _sources={}).ingest(history)

    def stored(self) -> int:
        return int(self._memory.vector_store.col_info().points_count)

    def retrieve(self, question: str) -> list[Item]:
        found = self._memory.search(question, filters={"user_id": self._user_id}, top_k=self.top_k)["results"]
        return list(map(self._item, found))

    def memories(self) -> list[Item]:
        return list(
            map(self._item, self._memory.get_all(filters={"user_id": self._user_id}, top_k=self.stored())["results"])
        )

    def _item(self, hit: dict[str, Any]) -> Item:
        text = with_date(hit["memory"], (hit.get("metadata") or {}).get("said_at"))
        return sourced(text, self._sources.get(hit["id"]))

    def close(self) -> None:
        memory, self._memory = self._memory, None
        if memory:
            memory.vector_store.client.close()
            memory.close()


@cache
def _load_matching() -> None:
    """Load what keyword and entity matching need. Mem0 would download it, and silently do without on failure."""
    from fastembed import SparseTextEmbedding
    from mem0.utils import spacy_models
    from mem0.vector_stores.qdrant import Qdrant
    from spacy.lang.en import STOP_WORDS
    from spacy.util import is_package

    sys.path.append(str(_SPACY_MODEL.folder()))
    if not (is_package("en_core_web_sm") and spacy_models.get_nlp_full() and spacy_models.get_nlp_lemma()):
        raise RuntimeError(f"spaCy's model in {_SPACY_MODEL.folder()} does not load. Delete it, and install it again")
    # This model has no weights, only stop words. These are the ones that Mem0 takes out before it encodes a text.
    encoder = SparseTextEmbedding("Qdrant/bm25", specific_model_path=".", stopwords=STOP_WORDS)
    Qdrant._get_bm25_encoder = lambda _: encoder
