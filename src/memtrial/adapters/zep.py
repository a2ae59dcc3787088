"""Zep's hosted service. Each episode has a graph of its own, and no other graph is touched."""

import os
import time
from typing import Any, ClassVar, Literal

from pydantic import PrivateAttr

from memtrial.adapters.base import Additive, Address, Product
from memtrial.adapters.memories import Item, blend, in_utc, new_name, of_graph
from memtrial.adapters.turns import spoken
from memtrial.io.text import chunk_text
from memtrial.records import History, Turn

_PIECE_TOKENS = 2400  # Zep refuses more than 10,000 characters
_QUERY_CHARACTERS = 400  # its limit too
_RETRIES = 8  # the SDK waits out a rate limit between them
_POLL_SECONDS = 1
# The types of Zep's LoCoMo evaluation, in our words.
_ENTITY_TYPES = {
    "Person": "Someone who speaks or is spoken of.",
    "Preference": "A like, dislike, choice or opinion. Prefer this type wherever it fits.",
    "Location": "A place, real or online.",
    "Event": "Something that happens at a time.",
    "Object": "A physical thing. Use it only if no other type fits.",
    "Topic": "A subject or field of interest. Use it only if no other type fits.",
    "Organization": "A company, institution or group.",
    "Document": "A book, article, recording or other piece of content.",
}


class Zep(Additive, Product):
    id = "memtrial.adapters.zep.Zep"
    environment: ClassVar[str | None] = "zep"
    keys: ClassVar[tuple[str, ...]] = ("ZEP_API_KEY",)
    required_keys: ClassVar[tuple[str, ...]] = keys
    gigabytes: ClassVar[float | None] = 0.25

    url: Address | None
    reranker: Literal["cross_encoder", "rrf"]

    _client: Any = None
    _graph: str | None = None
    _dated: bool = False
    _turns: dict[str, str] = PrivateAttr(default_factory=dict)  # by the uuid of Zep's episode

    @property
    def shares_a_server(self) -> bool:
        return True

    def reset(self) -> None:
        import zep_cloud

        self.close()
        self._dated, self._turns = False, {}
        self._client = zep_cloud.Zep(api_key=os.environ["ZEP_API_KEY"], base_url=self.url, max_retries=_RETRIES)
        self._graph = self._client.graph.create(name=new_name(), description="One episode of a memtrial run").uuid_
        types = [zep_cloud.EntityType(name=name, description=text) for name, text in _ENTITY_TYPES.items()]
        self._client.graph.set_ontology(self._graph, entity_types=types)

    def ingest(self, history: History) -> None:
        self._dated |= any(turn.time for turn in history.turns)
        tasks = [self._add(turn, piece) for turn in history.turns for piece in chunk_text(turn.text, _PIECE_TOKENS)]
        for task in tasks:
            while (task := self._client.task.get(task.uuid_)).status in ("pending", "processing"):
                time.sleep(_POLL_SECONDS)
            if task.status != "succeeded":
                reason = task.error.message if task.error else "no reason given"
                raise RuntimeError(f"Zep's task {task.uuid_} ended as {task.status}: {reason}")

    def stored(self) -> int:
        graph = self._client.graph
        return sum(1 for kind in (graph.edge, graph.node) for _ in kind.list(self._graph))

    def retrieve(self, question: str) -> list[Item]:
        search = {"query": shortened(question), "reranker": self.reranker, "page_size": self.top_k}
        edges = self._client.graph.search_edges(self._graph, **search).items or []
        nodes = self._client.graph.search_nodes(self._graph, **search).items or []
        return blend(*of_graph(edges, nodes, self._dated, self._sources), self.top_k)

    def memories(self) -> list[Item]:
        edges, nodes = (kind.list(self._graph) for kind in (self._client.graph.edge, self._client.graph.node))
        facts, entities = of_graph(edges, nodes, self._dated, self._sources)
        return facts + entities

    def _sources(self, edge: Any) -> list[str]:
        return [self._turns[uuid] for uuid in edge.episode_uuids or () if uuid in self._turns]

    def close(self) -> None:
        if self._graph:
            self._client.graph.delete(self._graph)
            self._graph = None

    def _add(self, turn: Turn, piece: str) -> Any:
        data = spoken(Turn(turn.id, turn.speaker, piece, turn.time))
        when = {"reference_time": in_utc(turn.time).isoformat()} if turn.time else {}
        kind = "message" if turn.speaker else "text"
        added = self._client.graph.episode.add(self._graph, data=data, type=kind, **when)
        if added.episode:
            self._turns[added.episode.uuid_] = turn.id
        return added.task


def shortened(question: str) -> str:
    """Fit a question to Zep's limit. Most of the room goes to its end, as a long one opens with its instructions."""
    if len(question) > _QUERY_CHARACTERS:
        question = " ".join(question.split())
    if len(question) <= _QUERY_CHARACTERS:
        return question
    start = _QUERY_CHARACTERS // 5
    return f"{question[:start]} {question[start + 1 - _QUERY_CHARACTERS :]}"
