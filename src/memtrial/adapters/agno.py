"""Agno's user memories: an LLM writes them from each chunk, and an agent is shown all of them."""

from typing import Any, ClassVar

from pydantic import PrivateAttr

from memtrial.adapters.base import INSTRUCTIONS, Additive, Framework
from memtrial.adapters.memories import Item, SourceTracker
from memtrial.records import History


class Agno(Additive, Framework):
    id = "memtrial.adapters.agno.Agno"
    environment: ClassVar[str | None] = "agno"
    variables: ClassVar[dict[str, str]] = {"AGNO_TELEMETRY": "false"}
    gigabytes: ClassVar[float | None] = 0.5
    questions_at_once: ClassVar[int] = 8  # each has an agent of its own, which only reads the store

    _manager: Any = None
    _user_id: str = "user"
    _tracker: SourceTracker = PrivateAttr(default_factory=SourceTracker)

    def reset(self) -> None:
        from agno.db.sqlite import SqliteDb
        from agno.memory import MemoryManager

        database = SqliteDb(db_file=str(self.new_folder() / "memories.db"))
        self._manager = MemoryManager(model=self._model(max_tokens=None), db=database)
        self._tracker = SourceTracker()

    def ingest(self, history: History) -> None:
        for chunk, turn_ids in self.sourced_chunks(history):
            self._manager.create_user_memories(message=chunk, user_id=self._user_id)
            held = self._manager.get_user_memories(user_id=self._user_id)
            self._tracker.note({each.memory_id: each.memory for each in held}, turn_ids)

    def ingest_neighbour(self, history: History) -> None:
        self.copy_with(_user_id="neighbour", _tracker=SourceTracker()).ingest(history)

    def stored(self) -> int:
        return len(self._manager.get_user_memories(user_id=self._user_id))

    def memories(self) -> list[Item]:
        return self._tracker.memories

    def query(self, question: str) -> str:
        from agno.agent import Agent
        from agno.run.base import RunStatus

        agent = Agent(
            model=self._model(self.max_tokens),
            instructions=INSTRUCTIONS,
            memory_manager=self._manager,
            add_memories_to_context=True,
            update_memory_on_run=False,
            resolve_in_context=False,  # or it would fill in the braces of others' text
            telemetry=False,
        )
        result = agent.run(question, user_id=self._user_id)
        if result.status != RunStatus.completed:  # it gives the error as the answer's content
            raise RuntimeError(result.content)
        return str(result.content or "")

    def _model(self, max_tokens: int | None) -> Any:
        from agno.models.openai import OpenAIChat

        return OpenAIChat(id=self.model, base_url=self.base_url, temperature=self.temperature, max_tokens=max_tokens)
