"""EverMemOS, through the server of its package everos. Each episode has a server and a root folder of its own."""

import math
import os
import sqlite3
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field, PrivateAttr

from memtrial.adapters.base import Additive, Product
from memtrial.adapters.memories import Item, in_utc, is_assistant, sourced, with_date
from memtrial.adapters.servers import HOST, free_port, serving_json
from memtrial.adapters.service import embedding_size
from memtrial.adapters.turns import sessions
from memtrial.parts import Count
from memtrial.records import History, Turn

_QUIET_SECONDS = 2
_PAGE = 100
_STRATEGIES = "[strategies.extract_user_profile]\nenabled = false\n"  # its evaluation does not read the profile


class EverMemOS(Additive, Product):
    id = "memtrial.adapters.evermemos.EverMemOS"
    environment: ClassVar[str | None] = "evermemos"
    python: ClassVar[str] = "3.12"
    gigabytes: ClassVar[float | None] = 1.5

    top_k: Count = Field(le=100)
    model: str
    embedder: str
    dimensions: Count
    batch_size: Count = Field(le=500)
    search: Literal["llm_multiround", "hybrid", "vector", "keyword"]

    _running: ExitStack = PrivateAttr(default_factory=ExitStack)
    _post: Any = None
    _user_id: str = "memtrial"
    _root: Path = Path()
    _dated: bool = False
    _sessions: dict[str, list[str]] = PrivateAttr(default_factory=dict)  # the turns of each

    def reset(self) -> None:
        self.close()
        self._dated, self._sessions = False, {}
        self._root, port = self.new_folder(), free_port()
        (self._root / "everos.toml").touch()
        (self._root / "ome.toml").write_text(_STRATEGIES)
        command = ["everos", "server", "start", "--root", self._root, "--host", HOST, "--port", port]
        self._post = self._running.enter_context(serving_json(command, port, self._settings(), "/api/v2"))

    def ingest(self, history: History) -> None:
        self._dated |= any(turn.time for turn in history.turns)
        for number, turns in enumerate(sessions(history), len(self._sessions)):
            session = f"session-{number}"
            self._sessions[session] = [turn.id for turn in turns]
            for start in range(0, len(turns), self.batch_size):
                messages = [_message(turn, self._user_id) for turn in turns[start : start + self.batch_size]]
                self._post("/memory/add", session_id=session, messages=messages)
            self._post("/memory/flush", session_id=session)
        self._await_extraction()
        index = self._post("/cascade/quiesce")
        if index["pending_after"] or index["failed_permanent"]:
            raise RuntimeError(f"EverMemOS could not index all that it extracted: {index}")

    def ingest_neighbour(self, history: History) -> None:
        self.copy_with(_user_id="neighbour", _sessions=dict(self._sessions)).ingest(history)

    def stored(self) -> int:
        return int(self._post("/memory/get", user_id=self._user_id, memory_type="episode")["data"]["total_count"])

    def retrieve(self, question: str) -> list[Item]:
        search = {"user_id": self._user_id, "query": question, "method": self.search, "top_k": self.top_k}
        return list(map(self._item, self._post("/memory/search", **search)["data"]["episodes"]))

    def memories(self) -> list[Item]:
        listing = {"user_id": self._user_id, "memory_type": "episode", "page_size": _PAGE}
        pages = (self._post("/memory/get", page=n + 1, **listing) for n in range(math.ceil(self.stored() / _PAGE)))
        return [self._item(hit) for page in pages for hit in page["data"]["episodes"]]

    def _item(self, hit: dict[str, Any]) -> Item:
        text = with_date(f"{hit['subject']}: {hit['episode']}", hit["timestamp"] if self._dated else None)
        return sourced(text, self._sessions.get(hit["session_id"]))

    def close(self) -> None:
        self._running.close()

    def _settings(self) -> dict[str, str]:
        """Every section that has a hosted address by default gets the router's."""
        settings = {
            "LLM__MODEL": self.model,
            "MULTIMODAL__MODEL": self.model,
            "EMBEDDING__MODEL": self.embedder,
            "EMBEDDING__DIM": str(min(self.dimensions, embedding_size(self.base_url, self.embedder))),
            "DECIDER__FULL_TEXT": "true",
            "MEMORIZE__MODE": "chat",
            "OBSERVABILITY__ENABLED": "false",
            "DISABLE_CASCADE_WATCHER": "1",  # quiesce scans the folder itself
        }
        settings |= {f"{part}__BASE_URL": self.base_url for part in ("LLM", "EMBEDDING", "MULTIMODAL", "RERANK")}
        settings |= {f"{part}__API_KEY": os.environ["OPENAI_API_KEY"] for part in ("LLM", "EMBEDDING")}
        return {f"EVEROS_{name}": value for name, value in settings.items()}

    def _await_extraction(self) -> None:
        """Facts are extracted in the background, and only its table of runs tells when that is over."""
        with closing(sqlite3.connect(self._root / ".index/sqlite/ome.db")) as database:
            last = None
            while True:
                runs = database.execute("SELECT run_id, status, error FROM run_record ORDER BY run_id").fetchall()
                if runs == last and all(status != "running" for _, status, _ in runs):
                    break
                last = runs
                time.sleep(_QUIET_SECONDS)
        if errors := [error for _, status, error in runs if status in ("dead_letter", "crashed")]:
            raise RuntimeError(f"EverMemOS gave up on {len(errors)} extractions: {errors[0]}")


def _message(turn: Turn, user_id: str) -> dict[str, Any]:
    return {
        "sender_id": "assistant" if is_assistant(turn) else user_id,
        "sender_name": turn.speaker or "Document",
        "role": "assistant" if is_assistant(turn) else "user",
        "timestamp": int((in_utc(turn.time) if turn.time else datetime.now(UTC)).timestamp() * 1000),
        "content": turn.text,
    }
