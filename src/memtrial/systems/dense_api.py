"""Search over turns with the provider's embeddings. It is run as an outside system is, and so metered and cached."""

import json
import urllib.request
from collections.abc import Sequence
from typing import Any, Self

from pydantic import Field

from memtrial.adapters.host import HISTORY, fingerprint
from memtrial.io.text import chunk_text, estimate_tokens
from memtrial.llm.provider import EMBEDDINGS, Provider
from memtrial.models.base import Model
from memtrial.parts import Amount, Count
from memtrial.records import History
from memtrial.systems import vectors
from memtrial.systems.base import Agent, AgentError, Recall, RouterLink, Session

_LONGEST_INPUT = 24_000  # characters; OpenAI takes 8,192 tokens


class DenseApi(Agent):
    embedder: str = Field(min_length=1)
    top_k: Count
    keyword_weight: Amount = Field(le=1)
    served_at: str = Field("", exclude=True)  # the run fills it in, as vectors are cached by it

    @property
    def models(self) -> dict[str, str]:
        return {EMBEDDINGS: self.embedder}

    def bound_to(self, model: Model, provider: Provider) -> Self:
        return self.model_copy(update={"served_at": provider.serving(EMBEDDINGS).base_url})

    def record(self) -> dict[str, Any]:
        return {**super().record(), "method": "retrieve"}

    def ingest_arguments(self, history: History) -> list[str]:
        return [fingerprint(history)]

    def tokens_for(self, texts: Sequence[str]) -> dict[str, dict[str, int]]:
        # The calls cover only the vectors that were not cached, and so differ from one machine to the next.
        tokens = sum(estimate_tokens(len(piece)) for text in texts for piece in _split(text))
        return {self.embedder: {"calls": 1, "prompt_tokens": tokens, "completion_tokens": 0}}

    def open(self, router: RouterLink | None) -> Session:
        assert router
        return _Session(self, f"{router.address}/{EMBEDDINGS}")


class _Session(Session):
    def __init__(self, system: DenseApi, url: str) -> None:
        self._system, self._url = system, url
        self._recall: Recall | None = None

    def call(self, method: str, seconds: float, *arguments: str) -> Any:
        system = self._system
        if method == "retrieve":
            found = self._recall(arguments[0]) if self._recall else []
            return [passage.text for passage in sorted(found, key=lambda passage: passage.rank or 0)]
        self._recall = None
        if method == "ingest":
            embed = vectors.cached(self._embed, [system.served_at, system.embedder])
            self._recall = vectors.search(
                HISTORY.validate_json(arguments[0]), embed, _split, system.top_k, system.keyword_weight
            )
        return None

    def close(self) -> None:
        self._recall = None

    def _embed(self, texts: Sequence[str]) -> list[Any]:
        body = {"model": self._system.embedder, "input": [text[:_LONGEST_INPUT] for text in texts]}
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(self._url, json.dumps(body).encode()) as response:
                items = sorted(json.load(response)["data"], key=lambda item: item.get("index", 0))
        except OSError as error:
            raise AgentError("system_error", f"no embeddings: {error}", lost=False) from None
        if len(items) != len(texts):
            raise AgentError("system_error", f"got {len(items)} embeddings for {len(texts)} texts", lost=False)
        return [item["embedding"] for item in items]


def _split(text: str) -> list[str]:
    return chunk_text(text) if len(text) > _LONGEST_INPUT else [text]
