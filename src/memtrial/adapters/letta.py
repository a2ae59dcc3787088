"""Letta's archival memory. Each episode has an archive of its own, and no other archive is touched."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field, PrivateAttr

from memtrial.adapters.base import Additive, PostgresProduct
from memtrial.adapters.memories import Item, in_utc, new_name, sourced, with_date
from memtrial.adapters.servers import HOST, free_port, postgres, serving
from memtrial.adapters.service import embedding_size
from memtrial.adapters.turns import chunk_sources, sessions, spoken
from memtrial.io.text import chunk_text
from memtrial.parts import Count
from memtrial.records import History, Passage

_SERVER = Path(__file__).with_name("letta_server.py")


class Letta(Additive, PostgresProduct):
    id = "memtrial.adapters.letta.Letta"
    environment: ClassVar[str | None] = "letta"
    variables: ClassVar[dict[str, str]] = {"LETTA_DISABLE_TRACING": "true"}
    keys: ClassVar[tuple[str, ...]] = ("LETTA_API_KEY",)
    gigabytes: ClassVar[float | None] = 1.5

    top_k: Count = Field(le=100)
    embedder: str
    dimensions: Count
    chunk_tokens: Count

    _running: ExitStack = PrivateAttr(default_factory=ExitStack)
    _client: Any = None
    _archive: str | None = None
    _passages: dict[str, Item] = PrivateAttr(default_factory=dict)  # by id

    def reset(self) -> None:
        import letta_client

        self._delete_archive()
        if not self._client:
            self._client = letta_client.Letta(base_url=self.url or self._start_server())
        self._archive, self._passages = self._client.archives.create(name=new_name(), **self._embedding()).id, {}

    def ingest(self, history: History) -> None:
        for turns in sessions(history):
            time = turns[0].time and in_utc(turns[0].time).isoformat()
            lines = [Passage(spoken(turn), (turn.id,)) for turn in turns]
            chunks = chunk_text("\n".join(line.text for line in lines), self.chunk_tokens, overlap=0)
            for chunk, sources in zip(chunks, chunk_sources(lines, chunks), strict=True):
                when = {"created_at": time} if time else {}
                made = self._client.archives.passages.create(self._archive, text=with_date(chunk, time), **when)
                self._passages[made.id] = sourced(made.text, sources)

    def ingest_neighbour(self, history: History) -> None:
        (other := self.copy_with(_archive=None)).reset()
        other.ingest(history)

    def stored(self) -> int:
        """The server embeds and stores a passage before it answers."""
        return len(self._passages)

    def memories(self) -> list[Item]:
        return list(self._passages.values())

    def retrieve(self, question: str) -> list[Item]:
        found = self._client.passages.search(archive_id=self._archive, query=question, limit=self.top_k)
        return [self._passages.get(hit.passage.id, hit.passage.text) for hit in found]

    def close(self) -> None:
        with self._running:
            if self.url:
                self._delete_archive()
        self._client = self._archive = None

    def _delete_archive(self) -> None:
        if self._archive:
            self._client.archives.delete(self._archive)
            self._archive = None

    def _embedding(self) -> dict[str, Any]:
        if self.url:  # such a server has providers of its own, and may be unable to reach the router
            return {"embedding": self.embedder if "/" in self.embedder else f"openai/{self.embedder}"}
        model = {"embedding_model": self.embedder, "embedding_dim": embedding_size(self.base_url, self.embedder)}
        return {"embedding_config": {"embedding_endpoint_type": "openai", "embedding_endpoint": self.base_url, **model}}

    def _start_server(self) -> str:
        database, port = self._running.enter_context(postgres()), free_port()
        settings = {"LETTA_PG_URI": database.uri}
        self._running.enter_context(serving([sys.executable, "-P", _SERVER, HOST, port], port, settings))
        return f"http://{HOST}:{port}"
