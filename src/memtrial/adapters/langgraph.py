"""LangGraph's store, searched by meaning; and with a window, also the latest messages in its checkpointer."""

from collections.abc import Sequence
from typing import Any, ClassVar

from memtrial.adapters.base import INSTRUCTIONS, Additive, Framework, last_tokens
from memtrial.adapters.memories import Item, sourced, text_of
from memtrial.parts import Count
from memtrial.records import History

_NAMESPACE = ("memories",)
_CHUNKS_A_REQUEST = 16


class LangGraph(Additive, Framework):
    id = "memtrial.adapters.langgraph.LangGraph"
    environment: ClassVar[str | None] = "langgraph"
    variables: ClassVar[dict[str, str]] = {"LANGSMITH_TRACING": "false"}
    gigabytes: ClassVar[float | None] = 0.5

    embedder: str
    top_k: Count
    window: Count | None

    _graph: Any = None
    _empty: Any = None  # the checkpoint before any message
    _ingested: Any = None  # the checkpoint from which each question branches
    _chunks: Sequence[Item] = ()

    def reset(self) -> None:
        from langchain_openai import OpenAIEmbeddings
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, MessagesState, StateGraph
        from langgraph.store.memory import InMemoryStore

        # With the check on, it would fetch a vocabulary and send token numbers, which few servers take.
        embeddings = OpenAIEmbeddings(
            model=self.embedder, base_url=self.base_url, check_embedding_ctx_length=False, chunk_size=_CHUNKS_A_REQUEST
        )
        store = InMemoryStore(index={"embed": embeddings, "fields": ["text"]})
        builder = StateGraph(MessagesState).add_node("answer", self._answer).add_edge(START, "answer")
        self._graph = builder.compile(store=store, checkpointer=InMemorySaver())
        self._ingested = self._empty = self._with_messages({"configurable": {"thread_id": "episode"}}, [])
        self._chunks = ()

    def ingest(self, history: History) -> None:
        from langgraph.store.base import PutOp

        held = len(set(map(text_of, self._chunks)))
        self._chunks = [*self._chunks, *(sourced(*chunk) for chunk in self.sourced_chunks(history))]
        chunks = list(map(text_of, self._chunks))
        # In one batch it embeds equal texts once, and then miscounts its vectors.
        new = list(enumerate(dict.fromkeys(chunks)))[held:]
        self._graph.store.batch([PutOp(_NAMESPACE, str(n), {"text": chunk}) for n, chunk in new])
        self._ingested = self._with_messages(self._empty, last_tokens(chunks, self.window or 0))

    def stored(self) -> int:
        return len(self._graph.store.search(_NAMESPACE, limit=10**9))

    def memories(self) -> Sequence[Item]:
        return self._chunks

    def query(self, question: str) -> str:
        state = self._graph.invoke({"messages": [("user", question)]}, self._ingested)
        return str(state["messages"][-1].text)

    def _with_messages(self, checkpoint: Any, texts: list[str]) -> Any:
        return self._graph.update_state(checkpoint, {"messages": [("user", text) for text in texts]}, as_node="answer")

    def _answer(self, state: dict[str, Any]) -> dict[str, Any]:
        from langchain_openai import ChatOpenAI

        found = self._graph.store.search(_NAMESPACE, query=state["messages"][-1].text, limit=self.top_k)
        memories = "\n\n".join(item.value["text"] for item in found)
        model = ChatOpenAI(
            model=self.model,
            base_url=self.base_url,
            temperature=self.temperature,
            max_tokens=self.max_tokens,
            use_responses_api=False,
        )
        return {
            "messages": [model.invoke([("system", f"{INSTRUCTIONS}\n\nMemories:\n{memories}"), *state["messages"]])]
        }
