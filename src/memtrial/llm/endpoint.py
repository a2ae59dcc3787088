"""One model at one provider, with the parameters that all its requests carry."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import Field

from memtrial.errors import UsageError
from memtrial.llm.prices import Price, list_price
from memtrial.llm.provider import Provider
from memtrial.parts import Amount, Count, Options

CHAT, EMBEDDINGS = "chat/completions", "embeddings"
_TYPICAL_REPLY_TOKENS = 200
_TOKENS_AROUND_MESSAGES = 64  # roles and separators that a provider adds


class ChatOptions(Options):
    """The options of every part that calls an LLM. A null parameter is not sent."""

    temperature: Amount | None = 0
    max_tokens: Count | None = None
    max_completion_tokens: Count | None = None
    price: Price = Field(default_factory=Price, exclude=True)


@dataclass(frozen=True)
class Endpoint:
    group: str  # such as "model" or "judge": where the user changes these options
    provider: Provider
    name: str
    options: ChatOptions
    typical_reply_tokens: int

    @cached_property
    def model(self) -> str:
        return self.provider.model_id(self.name)

    @cached_property
    def parameters(self) -> dict[str, Any]:
        temperature = self.options.temperature
        given = {
            "model": self.model,
            "temperature": None if temperature is None else float(temperature),
            "max_tokens": self.options.max_tokens,
            "max_completion_tokens": self.options.max_completion_tokens,
        }
        return {name: value for name, value in given.items() if value is not None}

    @cached_property
    def price(self) -> Price:
        return self.options.price.over(self.provider.price.over(list_price(self.provider.name, self.model)))

    @property
    def longest_output(self) -> int | None:
        return self.options.max_completion_tokens or self.options.max_tokens or self.price.longest_output

    def worst_case(self, prompt_bytes: int) -> float:
        tokens = prompt_bytes + _TOKENS_AROUND_MESSAGES
        return max(self.price.of(tokens, self.longest_output or 0, cached) for cached in (0, tokens))

    def require_price(self) -> None:
        group = self.group
        if not self.price.known:
            raise UsageError(
                f"A budget needs the price of {self.model} at {self.provider.name}, which is not known. Give "
                f"dollars a million tokens, and the most tokens a reply can have: {group}.price.input=… "
                f"{group}.price.output=… {group}.price.longest_output=…"
            )
        if self.price.output and self.longest_output is None:
            raise UsageError(
                f"A budget needs the longest reply that {self.model} can give. State it with "
                f"{group}.price.longest_output=TOKENS, or limit it with {group}.max_tokens=TOKENS."
            )


def relayed_endpoint(group: str, provider: Provider, route: str, model: str, options: ChatOptions) -> Endpoint:
    """Of a call that an outside system makes."""
    if route == EMBEDDINGS:
        options = ChatOptions(price=Price(output=0))
    return Endpoint(group, provider, model, options, _TYPICAL_REPLY_TOKENS)
