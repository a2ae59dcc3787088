"""Search over turns with the provider's embeddings. It runs as outside code does, and so is metered and stored."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Self

from pydantic import Field

from memtrial.adapters.service import Service
from memtrial.io.text import chunk_text, estimate_tokens
from memtrial.llm.provider import EMBEDDINGS, Provider
from memtrial.models.base import Model
from memtrial.outside.contract import Contract, Tokens
from memtrial.outside.guests import Guest
from memtrial.outside.system import Outside
from memtrial.parts import Amount, Count
from memtrial.records import History
from memtrial.systems import vectors
from memtrial.systems.base import Recall

_LONGEST_INPUT = 24_000  # characters; OpenAI takes 8,192 tokens


class DenseApi(Outside):
    id = "memtrial.systems.dense_api.DenseApi"

    embedder: str = Field(min_length=1)
    top_k: Count
    keyword_weight: Amount = Field(le=1)
    served_at: str = Field("", exclude=True)  # the run fills it in, as vectors are cached by it

    def contract(self) -> Contract:
        return replace(self._usual((_Search, self), [self.record()]), tokens=self._tokens)

    @property
    def models(self) -> dict[str, str]:
        return {EMBEDDINGS: self.embedder}

    def bound_to(self, model: Model, provider: Provider) -> Self:
        return self.model_copy(update={"served_at": provider.serving(EMBEDDINGS).base_url})

    def record(self) -> dict[str, Any]:
        return {**super().record(), "method": "retrieve"}

    def _tokens(self, texts: Sequence[str]) -> Tokens:
        # The calls cover only the vectors that were not cached, and so differ from one machine to the next.
        tokens = sum(estimate_tokens(len(piece)) for text in texts for piece in _split(text))
        return {self.embedder: {"calls": 1, "prompt_tokens": tokens, "completion_tokens": 0}}


def _split(text: str) -> list[str]:
    return chunk_text(text) if len(text) > _LONGEST_INPUT else [text]


class _Search(Guest):
    def __init__(self, system: DenseApi) -> None:
        self._system = system
        self.reset()

    def reset(self) -> None:
        self._recall: Recall = lambda question: ()

    def ingest(self, history: History) -> None:
        system = self._system
        embed = vectors.cached(self._embed, [system.served_at, system.embedder])
        self._recall = vectors.search(history, embed, _split, system.top_k, system.keyword_weight)

    def ask(self, question: str, date: datetime | None) -> list[str]:
        return [passage.text for passage in sorted(self._recall(question), key=lambda passage: passage.rank or 0)]

    def _embed(self, texts: Sequence[str]) -> list[Any]:
        body = {"model": self._system.embedder, "input": [text[:_LONGEST_INPUT] for text in texts]}
        items = Service(os.environ["OPENAI_BASE_URL"]).call("POST", f"/{EMBEDDINGS}", body)["data"]
        return [item["embedding"] for item in sorted(items, key=lambda item: item.get("index", 0))]
