"""The run's router, by itself, with the real SDKs as its clients."""

import os
from contextlib import closing, contextmanager
from dataclasses import dataclass

import anthropic
import openai
from support import KEY

from memtrial.llm.messages import Origin
from memtrial.llm.money import Budget, Usage
from memtrial.llm.provider import Provider
from memtrial.llm.store import ReplyStore
from memtrial.router.run_router import RunRouter
from memtrial.router.traffic import Traffic

HELLO = [{"role": "user", "content": "Hello"}]
CLAUDE_KEY = "sk-ant-test-0123456789"


@dataclass
class Routed:
    traffic: Traffic
    usage: Usage

    @property
    def openai(self):
        return openai.OpenAI(base_url=self.traffic.address, api_key="the client's own")

    @property
    def anthropic(self):
        return anthropic.Anthropic(base_url=self.traffic.address.removesuffix("/v1"), api_key="the client's own")

    def chat(self, **fields):
        return self.openai.chat.completions.create(**{"model": "gpt-4o-mini", "messages": HELLO, **fields})

    def statuses(self):
        return [exchange.error and exchange.error.status for exchange in self.traffic.collect(5, 1)]


@contextmanager
def routed(server, phase="ingest", budget=None, effort=None, **options):
    """One command's router, with one scope open. The reply cache outlives it."""
    os.environ.update(
        OPENAI_API_KEY=KEY, ANTHROPIC_API_KEY=CLAUDE_KEY, ANTHROPIC_BASE_URL=server.url.removesuffix("/v1")
    )
    usual = {"name": "openai", "base_url": server.url, "key_variables": ["OPENAI_API_KEY"], "attempts": 2}
    provider, usage = Provider(**usual | options), Usage()
    with (
        closing(ReplyStore()) as store,
        RunRouter(provider, store, Budget(budget), usage, concurrency=8, trial=0, effort=effort) as router,
    ):
        traffic = router.add_worker(keep_requests=False)
        traffic.open(1, Origin(phase))
        yield Routed(traffic, usage)
