"""CrewAI's memory: an LLM draws statements from each chunk and files them, and an agent recalls and searches them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from pydantic import PrivateAttr

from memtrial.adapters.base import INSTRUCTIONS, Additive, Framework
from memtrial.adapters.memories import Item, SourceTracker
from memtrial.records import History


class CrewAI(Additive, Framework):
    id = "memtrial.adapters.crewai.CrewAI"
    environment: ClassVar[str | None] = "crewai"
    variables: ClassVar[dict[str, str]] = {
        "CREWAI_DISABLE_TELEMETRY": "true",
        "CREWAI_DISABLE_TRACKING": "true",
        "CREWAI_DISABLE_VERSION_CHECK": "true",
        "CREWAI_TRACING_ENABLED": "false",
    }
    gigabytes: ClassVar[float | None] = 1

    embedder: str

    _memory: Any = None
    _tracker: SourceTracker = PrivateAttr(default_factory=SourceTracker)

    def reset(self) -> None:
        from crewai.memory.unified_memory import Memory

        self.close()
        embedder = {"provider": "openai", "config": {"model_name": self.embedder, "api_base": self.base_url}}
        self._memory = Memory(llm=self._llm(max_tokens=None), embedder=embedder, storage=str(self.new_folder()))
        self._tracker = SourceTracker()

    def ingest(self, history: History) -> None:
        self._memory.read_only = False
        for chunk, turn_ids in self.sourced_chunks(history):
            with _failures_raised():
                self._memory.remember_many(self._memory.extract_memories(chunk))
                # drain_writes() can return before a failure is told of. The pool has one thread, so this cannot.
                self._memory._save_pool.submit(lambda: None).result()
            held = self._memory.list_records(limit=self.stored())
            self._tracker.note({record.id: record.content for record in held}, turn_ids)
        self._memory.read_only = True  # or an agent would save each question with its answer

    def stored(self) -> int:
        return int(self._memory.info().record_count)

    def memories(self) -> list[Item]:
        return self._tracker.memories

    def query(self, question: str) -> str:
        from crewai import Agent, Task

        agent = Agent(
            role="Assistant",
            goal=INSTRUCTIONS,
            backstory="You have a memory of earlier conversations and documents.",
            llm=self._llm(self.max_tokens),
            memory=self._memory,
        )
        with _failures_raised():
            # As a task, since Agent.kickoff pays to draw memories from its answer even when it may not save them.
            return str(Task(description=question, expected_output="The answer", agent=agent).execute_sync().raw)

    def close(self) -> None:
        if self._memory:
            self._memory.close()

    def _llm(self, max_tokens: int | None) -> Any:
        from crewai import LLM

        # Named outright: from a name such as openai/gpt-oss-20b it would guess a provider, and change the name.
        return LLM(
            model=self.model,
            provider="openai",
            base_url=self.base_url,
            temperature=self.temperature,
            max_tokens=max_tokens,
        )


@contextmanager
def _failures_raised() -> Iterator[None]:
    """CrewAI tells of a failed save or recall only by an event, and carries on without the memory."""
    from crewai.events import MemoryRetrievalFailedEvent, MemorySaveFailedEvent, crewai_event_bus

    failures: list[str] = []
    with crewai_event_bus.scoped_handlers():
        for kind in (MemorySaveFailedEvent, MemoryRetrievalFailedEvent):
            crewai_event_bus.on(kind)(lambda source, event: failures.append(event.error))
        yield
        crewai_event_bus.flush()
    if failures:
        raise RuntimeError(failures[0])
