"""Hindsight, through its server's API. Each episode has a memory bank of its own, and no other bank is touched."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, ClassVar, Self

from pydantic import Field, PrivateAttr, model_validator

from memtrial.adapters.base import AddedOption, Additive, Download, PostgresProduct, wait_until
from memtrial.adapters.memories import Item, in_utc, new_name, sourced, with_date
from memtrial.adapters.servers import HOST, free_port, postgres, serving
from memtrial.adapters.service import Service, embedding_size
from memtrial.adapters.turns import sessions, spoken
from memtrial.records import History, Turn

_KEY = "HINDSIGHT_API_KEY"
_RERANKER = "hindsight-ai/hs-rerank-1"
_PAGE = 100
_TOKENS_A_MEMORY = 1000  # it limits a search by tokens, and this many leave top_k as the limit


class Hindsight(Additive, PostgresProduct):
    id = "memtrial.adapters.hindsight.Hindsight"
    environment: ClassVar[str | None] = "hindsight"
    gigabytes: ClassVar[float | None] = 2
    variables: ClassVar[dict[str, str]] = {"LITELLM_LOCAL_MODEL_COST_MAP": "true"}  # else fetched on import
    keys: ClassVar[tuple[str, ...]] = (_KEY,)

    model: str
    embedder: str
    observations: bool
    as_shipped: AddedOption = False
    reranker: str = Field(_RERANKER, pattern=r"^\w[\w.-]*/\w[\w.-]*$", exclude_if=lambda name: name == _RERANKER)

    _running: ExitStack = PrivateAttr(default_factory=ExitStack)
    _service: Service | None = None
    _bank: str | None = None
    _turn_ids: dict[str, list[str]] = PrivateAttr(default_factory=dict)  # by document
    _now: str | None = None  # the time of the last session

    @model_validator(mode="after")
    def _reranker_is_used(self) -> Self:
        if self.reranker != _RERANKER and not self.downloads:
            raise ValueError("reranker would be ignored with a url, or without as_shipped")
        return self

    @property
    def chosen_environment(self) -> str:
        return "hindsight-onnx" if self.downloads else "hindsight"

    @property
    def downloads(self) -> Sequence[Download]:
        return [Download("hub", self.reranker, "onnx/model.onnx")] if self.as_shipped and not self.url else []

    @property
    def install_options(self) -> Sequence[str]:
        if not self.downloads:
            return ["as_shipped=false"]
        return [] if self.reranker == _RERANKER else [f"reranker={self.reranker}"]

    def reset(self) -> None:
        self._delete_bank()
        if not self._service:
            self._service = Service(self.url, os.environ.get(_KEY)) if self.url else Service(self._start_server())
        self._bank, self._turn_ids, self._now = new_name(), {}, None
        self._call("PUT", "", {"enable_observations": self.observations})

    def ingest(self, history: History) -> None:
        for number, turns in enumerate(sessions(history), len(self._turn_ids) + 1):
            self._turn_ids[document := f"session-{number}"] = [turn.id for turn in turns]
            time = in_utc(turns[0].time).isoformat() if turns[0].time else "unset"  # null would mean today
            item = {"content": "\n".join(map(spoken, turns)), "timestamp": time, "document_id": document}
            if self.as_shipped:
                item |= _context(turns)
                self._now = time if turns[0].time else self._now
            self._call("POST", "/memories", {"items": [item], "async": False})
        wait_until(self._is_idle)

    def ingest_neighbour(self, history: History) -> None:
        (other := self.copy_with(_bank=None)).reset()
        other.ingest(history)

    def stored(self) -> int:
        return int(self._call("GET", "/memories/list?limit=1")["total"])

    def memories(self) -> list[Item]:
        pages = (f"/memories/list?limit={_PAGE}&offset={start}" for start in range(0, self.stored(), _PAGE))
        items = [self._item(unit) for page in pages for unit in self._call("GET", page)["items"]]
        return sorted(items, key=str)  # the order in which it stored them varies

    def retrieve(self, question: str) -> list[Item]:
        search = {"query": question, "max_tokens": self.top_k * _TOKENS_A_MEMORY}
        if self.as_shipped:
            search |= {"budget": "high", "query_timestamp": self._now}
        return [self._item(hit) for hit in self._call("POST", "/memories/recall", search)["results"]]

    def close(self) -> None:
        with self._running:
            if self.url:
                self._delete_bank()
        self._service = self._bank = None

    def _item(self, unit: dict[str, Any]) -> Item:
        text = with_date(unit["text"], unit.get("mentioned_at"))
        return sourced(text, self._turn_ids.get(unit.get("document_id") or ""))

    def _is_idle(self) -> bool:
        """Tell whether its background work, such as drawing observations from facts, is over. Raises if any failed."""
        total = self._call("GET", "/operations?limit=1")["total"]
        done, failed = (self._call("GET", f"/operations?status={s}&limit=1") for s in ("completed", "failed"))
        if failed["total"]:
            raise RuntimeError(f"Hindsight gave up on an operation: {failed['operations'][0].get('error_message')}")
        return bool(done["total"] == total == self._call("GET", "/operations?limit=1")["total"])

    def _call(self, method: str, route: str, body: object = None) -> dict[str, Any]:
        assert self._service
        return self._service.call(method, f"/v1/default/banks/{self._bank}{route}", body)

    def _delete_bank(self) -> None:
        if self._bank:
            self._call("DELETE", "")
            self._bank = None

    def _start_server(self) -> str:
        database, port, key = self._running.enter_context(postgres()), free_port(), os.environ["OPENAI_API_KEY"]
        settings = {"DATABASE_URL": database.uri, "RERANKER_PROVIDER": "rrf", "MCP_ENABLED": "false"}
        settings |= {"LLM_PROVIDER": "openai", "EMBEDDINGS_PROVIDER": "openai", "SKIP_LLM_VERIFICATION": "true"}
        for part, model in (("LLM", self.model), ("EMBEDDINGS_OPENAI", self.embedder)):
            settings |= {f"{part}_MODEL": model, f"{part}_BASE_URL": self.base_url, f"{part}_API_KEY": key}
        # It measures any other embedder itself, but trusts these names, which a local server may answer to as well.
        if (
            self.embedder.startswith("text-embedding-3")
            and (size := embedding_size(self.base_url, self.embedder)) < 1536
        ):
            settings["EMBEDDINGS_OPENAI_DIMENSIONS"] = str(size)
        for reranker in self.downloads:
            settings |= {
                "RERANKER_PROVIDER": "onnx",
                "RERANKER_ONNX_MODEL_PATH": str(reranker.folder() / reranker.file),
                "RERANKER_ONNX_TOKENIZER_NAME_OR_PATH": str(reranker.folder()),
                "RERANKER_LOCAL_TIMEOUT": "0",  # or on a busy machine it would leave some facts unranked
            }
        variables = {f"HINDSIGHT_API_{name}": value for name, value in settings.items()}
        self._running.enter_context(serving(["hindsight-api", "--host", HOST, "--port", port], port, variables))
        return f"http://{HOST}:{port}"


def _context(turns: Sequence[Turn]) -> dict[str, str]:
    """Say who speaks, as its maker's benchmark does. A document has no speakers."""
    speakers = " and ".join(dict.fromkeys(turn.speaker for turn in turns if turn.speaker))
    return {"context": f"A conversation of {speakers}"} if speakers else {}
