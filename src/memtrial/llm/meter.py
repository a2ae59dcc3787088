"""Counts a stage's calls and dollars, and warns of replies that are not what was asked for."""

from memtrial.io.console import warn
from memtrial.llm.catalog import family
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.messages import Reply
from memtrial.llm.money import Usage
from memtrial.llm.prices import Tokens
from memtrial.llm.wire.base import Response


class UsageMeter:
    def __init__(self, usage: Usage) -> None:
        self.usage = usage
        self._warned: set[tuple[str, str]] = set()
        self._models: list[str] = []

    def bought(self, endpoint: Endpoint, response: Response) -> float | None:
        """Count a response, and return its cost if it can be known."""
        usage, tariff, tokens = self.usage, endpoint.tariff, response.tokens
        usage.calls += 1
        usage.prompt_tokens += tokens.prompt
        usage.cached_prompt_tokens += tokens.cached
        usage.cache_write_tokens += tokens.written
        usage.completion_tokens += tokens.completion
        listed = tariff.cost(tokens, response.tier)
        if tokens.cached or tokens.written:
            usage.dollars_saved_by_prefix_cache += tariff.cost(Tokens(*tokens[:2]), response.tier) - listed
        dollars = response.dollars
        if dollars is None and not tariff.known:
            usage.priced = False
        elif dollars is None and tokens.prompt and response.reply.completion_tokens is not None:
            dollars = listed + response.fee
        usage.dollars_spent += dollars or 0
        return dollars

    def reused(self, endpoint: Endpoint, reply: Reply) -> float | None:
        """Count a stored reply, and return what it first cost. On another machine, that is its list price."""
        dollars = reply.dollars
        if dollars is None and endpoint.tariff.known:
            dollars = endpoint.tariff.cost(
                Tokens(reply.prompt_tokens or 0, reply.completion_tokens or 0), endpoint.tier
            )
        self.usage.cache_hits += 1
        self.usage.dollars_saved_by_reply_cache += dollars or 0
        return dollars

    def warn_if_another_model(self, endpoint: Endpoint, reply: Reply) -> None:
        if reply.model and reply.model not in self._models:
            self._models.append(reply.model)
            if len(self._models) > 1:
                self.warn_once(
                    endpoint, "changed", f"the model changed within the run: {', then '.join(self._models)}."
                )
            if family(reply.model) != family(endpoint.model):
                self.warn_once(endpoint, "other", f"asked for {endpoint.model}, but {reply.model} answered.")

    def warn_once(self, endpoint: Endpoint, topic: str, message: str) -> None:
        if (endpoint.model, topic) not in self._warned:
            self._warned.add((endpoint.model, topic))
            warn(f"{endpoint.group}: {message}")
