"""The settings of `memtrial router`: conf/router.yaml."""

import os
from typing import Self

from pydantic import Field, model_validator

from memtrial.errors import UsageError
from memtrial.llm.provider import MESSAGES, Provider
from memtrial.parts import Amount, Count, Index, Options
from memtrial.router.guards import is_loopback

TOKEN = "MEMTRIAL_ROUTER_TOKEN"
_SHORTEST_TOKEN = 16


class RouterSettings(Options):
    chat: Provider
    embeddings: Provider
    models: dict[str, str]
    host: str = Field(min_length=1)
    port: Index = Field(le=65535)
    concurrency: Count = Field(le=4096)
    budget: Amount | None
    cache: bool
    max_body_megabytes: Amount = Field(gt=0)

    @property
    def token(self) -> str | None:
        return os.environ.get(TOKEN, "").strip() or None

    @model_validator(mode="after")
    def _guarded(self) -> Self:
        if not is_loopback(self.host) and len(self.token or "") < _SHORTEST_TOKEN:
            raise UsageError(
                f"On {self.host}, anyone who can reach this machine could spend your keys. Set {TOKEN} to a secret "
                f"token of {_SHORTEST_TOKEN} characters or more, which clients then give as their API key."
            )
        for name, upstream in (("chat", self.chat), ("embeddings", self.embeddings)):
            if is_loopback(upstream.host) and f":{self.port}/" in f"{upstream.base_url}/":
                raise UsageError(f"{name}.base_url is the router's own address. Name the provider behind it.")
        upstream = self.chat.serving(MESSAGES)
        if is_loopback(upstream.host) and f":{self.port}/" in upstream.base_url:
            raise UsageError("ANTHROPIC_BASE_URL is the router's own address. Set it only in the client's shell.")
        return self
