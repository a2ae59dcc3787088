"""The OpenAI Agents SDK's session: every message is kept, and the model sees the latest that fit a window."""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from typing import Any, ClassVar

from memtrial.adapters.base import INSTRUCTIONS, Additive, Framework, last_tokens
from memtrial.adapters.memories import Item, sourced
from memtrial.parts import Count
from memtrial.records import History


class OpenAIAgents(Additive, Framework):
    id = "memtrial.adapters.openai_agents.OpenAIAgents"
    environment: ClassVar[str | None] = "openai_agents"
    variables: ClassVar[dict[str, str]] = {"OPENAI_AGENTS_DISABLE_TRACING": "1"}
    gigabytes: ClassVar[float | None] = 0.5
    questions_at_once: ClassVar[int] = 8  # each has a copy of the session

    window: Count

    _session: Any = None
    _chunks: Sequence[Item] = ()

    def reset(self) -> None:
        from agents import SQLiteSession

        self.close()
        self._session = SQLiteSession("episode", self.new_folder() / "session.db")
        self._chunks = ()

    def ingest(self, history: History) -> None:
        messages = [{"role": "user", "content": chunk} for chunk in self.chunks(history)]
        asyncio.run(self._session.add_items(messages))
        self._chunks = [*self._chunks, *(sourced(*chunk) for chunk in self.sourced_chunks(history))]

    def stored(self) -> int:
        return len(asyncio.run(self._session.get_items()))

    def memories(self) -> Sequence[Item]:
        return self._chunks

    def query(self, question: str) -> str:
        return asyncio.run(self._answer(question))

    def close(self) -> None:
        if self._session:
            self._session.close()

    async def _answer(self, question: str) -> str:
        from agents import Agent, ModelSettings, OpenAIChatCompletionsModel, RunConfig, Runner, SQLiteSession
        from openai import AsyncOpenAI

        async with AsyncOpenAI(base_url=self.base_url) as client:
            agent = Agent(
                name="Assistant",
                instructions=INSTRUCTIONS,
                model=OpenAIChatCompletionsModel(self.model, client),
                model_settings=ModelSettings(temperature=self.temperature, max_tokens=self.max_tokens),
            )
            settings = RunConfig(call_model_input_filter=self._windowed, tracing_disabled=True)
            with closing(SQLiteSession("question")) as session:
                await session.add_items(await self._session.get_items())
                result = await Runner.run(agent, question, session=session, run_config=settings)
        return str(result.final_output or "")

    def _windowed(self, call: Any) -> Any:
        *history, question = call.model_data.input
        kept = last_tokens([message["content"] for message in history], self.window)
        call.model_data.input = [*({"role": "user", "content": text} for text in kept), question]
        return call.model_data
