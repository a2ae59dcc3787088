"""MemOS, through its own server, on PostgreSQL. As in its LoCoMo evaluation, each speaker has a memory cube."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

from pydantic import PrivateAttr

from memtrial.adapters.base import Additive, Product
from memtrial.adapters.memories import Item, in_utc, merged, new_name, role, sourced
from memtrial.adapters.servers import HOST, Database, free_port, postgres, serving_json
from memtrial.adapters.service import embedding_size
from memtrial.adapters.turns import sessions_by_person, spoken
from memtrial.parts import Count
from memtrial.records import History, Turn

_SERVER = Path(__file__).with_name("memos_server.py")


class MemOS(Additive, Product):
    id = "memtrial.adapters.memos.MemOS"
    environment: ClassVar[str | None] = "memos"
    gigabytes: ClassVar[float | None] = 2

    model: str
    embedder: str
    dimensions: Count
    batch_size: Count
    preferences: bool

    _running: ExitStack = PrivateAttr(default_factory=ExitStack)
    _post: Any = None
    _cubes: dict[str, str] = PrivateAttr(default_factory=dict)  # by speaker
    _memories: dict[str, tuple[str, str, list[str]]] = PrivateAttr(default_factory=dict)  # by id: whose, text, turns
    _turns: tuple[Turn, ...] = ()
    _errors: Path = Path()

    @property
    def starts_postgres(self) -> bool:
        return True

    def reset(self) -> None:
        """A new server each time: its route that deletes a user's memories fails."""
        self.close()
        folder, database, port = self.new_folder(), self._running.enter_context(postgres()), free_port()
        self._cubes, self._memories, self._turns, self._errors = {}, {}, (), folder / "errors.log"
        command = [sys.executable, "-P", _SERVER, HOST, port, database.uri, self._errors]
        self._post = self._running.enter_context(
            serving_json(command, port, self._settings(database, folder), "/product")
        )

    def ingest(self, history: History) -> None:
        for person, sessions in sessions_by_person(self._turns, history, self._cubes):
            cube = self._cubes.setdefault(person, new_name())
            for number, turns in sessions:
                place = {"user_id": cube, "writable_cube_ids": [cube], "session_id": f"session-{number}"}
                for start in range(0, len(turns), self.batch_size):
                    batch = turns[start : start + self.batch_size]
                    messages = [_message(turn, person) for turn in batch]
                    added = self._call("/add", messages=messages, async_mode="sync", mode="fine", **place)
                    for memory in added["data"]:
                        self._memories[memory["memory_id"]] = person, memory["memory"], [turn.id for turn in batch]
        self._turns += history.turns

    def ingest_neighbour(self, history: History) -> None:
        self.copy_with(_cubes={}, _memories={}, _turns=()).ingest(history)

    def stored(self) -> int:
        return len(self._memories)

    def memories(self) -> list[Item]:
        """Return what the server said that it added."""
        held: dict[str, list[tuple[float, Item]]] = {person: [] for person in self._cubes}
        for person, text, sources in self._memories.values():
            held[person].append((0, sourced(text, sources)))
        return merged(held)

    def retrieve(self, question: str) -> list[Item]:
        return merged({person: self._search(cube, question) for person, cube in self._cubes.items()})

    def close(self) -> None:
        self._running.close()

    def _call(self, route: str, **body: Any) -> Any:
        """It answers 200 after most failures, and only logs them."""
        reply = self._post(route, **body)
        if errors := self._errors.read_text("utf-8"):
            self._errors.write_text("")
            raise RuntimeError(f"MemOS failed in {route}: {errors.splitlines()[0]}")
        return reply

    def _search(self, cube: str, question: str) -> list[tuple[float, Item]]:
        # Its default floor on relativity suits its reranking model; on plain cosines it would drop good memories.
        search = {"query": question, "top_k": self.top_k, "mode": "fast", "relativity": 0}
        found = self._call("/search", user_id=cube, readable_cube_ids=[cube], **search)["data"]
        hits = [hit for kind in ("text_mem", "pref_mem") for group in found[kind] for hit in group["memories"]]
        return [(hit["metadata"]["relativity"], self._item(hit)) for hit in hits]

    def _item(self, hit: dict[str, Any]) -> Item:
        # The `memory` of a preference is only the talk around it.
        text, added = hit["metadata"].get("preference") or hit["memory"], self._memories.get(hit["id"])
        return sourced(text, added[2] if added else None)

    def _settings(self, database: Database, folder: Path) -> dict[str, str]:
        key, folders = (
            os.environ["OPENAI_API_KEY"],
            ("MEMOS_BASE_PATH", "FILE_LOCAL_PATH", "SKILLS_LOCAL_DIR", "SKILLS_LOCAL_TMP_DIR"),
        )
        return {
            "MOS_CHAT_MODEL": self.model,
            "MEMRADER_MODEL": self.model,  # sic
            "MOS_EMBEDDER_BACKEND": "universal_api",
            "MOS_EMBEDDER_MODEL": self.embedder,
            "EMBEDDING_DIMENSION": str(embedding_size(self.base_url, self.embedder, dimensions=self.dimensions)),
            **{f"{part}_API_BASE": self.base_url for part in ("MEMRADER", "MOS_EMBEDDER", "QWEN")},
            **{f"{part}_API_KEY": key for part in ("MEMRADER", "MOS_EMBEDDER", "QWEN")},
            "MOS_RERANKER_BACKEND": "cosine_local",
            "MOS_FEEDBACK_RERANKER_BACKEND": "cosine_local",
            "ENABLE_PREFERENCE_MEMORY": str(self.preferences).lower(),
            "ENABLE_INTERNET": "false",
            "GRAPH_DB_BACKEND": "postgres",
            "POSTGRES_HOST": HOST,
            "POSTGRES_PORT": str(database.port),
            "POSTGRES_USER": database.user,
            "POSTGRES_DB": database.user,
            "POSTGRES_PASSWORD": database.password,
            # It trains its vector index on an empty table, so only a search of all 100 lists finds the nearest.
            "PGOPTIONS": "-c ivfflat.probes=100",
            **dict.fromkeys(folders, str(folder)),
        }


def _message(turn: Turn, user: str) -> dict[str, str]:
    when = {"chat_time": in_utc(turn.time).isoformat()} if turn.time else {}
    return {"role": role(turn, user), "content": spoken(turn), **when}
