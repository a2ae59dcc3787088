"""One model at one provider, with the parameters that all its requests carry."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from pydantic import Field, field_validator

from memtrial.errors import UsageError
from memtrial.llm.catalog import ModelFacts, model_facts
from memtrial.llm.dialect import EFFORT, Dialect, output_limit
from memtrial.llm.messages import Identity, Request
from memtrial.llm.prices import Price, Tariff, Tokens
from memtrial.llm.provider import CHAT, EMBEDDINGS, MESSAGES, RESPONSES, Provider
from memtrial.llm.wire import FORMATS
from memtrial.llm.wire.base import WireFormat
from memtrial.llm.wire.messages import DEFAULT_LIMIT
from memtrial.parts import Amount, Count, Options, is_unset

_TYPICAL_REPLY_TOKENS = 200
_TYPICAL_REASONING_TOKENS = 300
_TOKENS_AROUND_MESSAGES = 64  # roles and separators that a provider adds
# How long to wait for a reply at least. Giving up on a slow one means paying for it twice.
_WAIT_SECONDS, _REASONING_WAIT_SECONDS, _FLEX_WAIT_SECONDS = 120, 600, 900


class ChatOptions(Options):
    """The options of every part that calls an LLM. A null parameter is not sent."""

    temperature: Amount | None = 0
    max_tokens: Count | None = None
    max_completion_tokens: Count | None = None
    reasoning_effort: str | None = Field(None, pattern="^[a-z]+$", exclude_if=is_unset)
    extra_body: dict[str, Any] | None = Field(None, exclude_if=is_unset)
    price: Price = Field(default_factory=Price, exclude=True)

    @field_validator("extra_body")
    @classmethod
    def _only_extras(cls, body: dict[str, Any] | None) -> dict[str, Any] | None:
        own = {"model", "messages", "stream", "n", "service_tier", *ChatOptions.model_fields} - {"price"}
        if taken := sorted(own.intersection(body or ())):
            raise ValueError(f"cannot hold {', '.join(taken)}, which memtrial sets from its own options")
        return body

    @property
    def extras(self) -> dict[str, Any]:
        """The request fields that an outside system's own client is not told about."""
        return ({EFFORT: self.reasoning_effort} if self.reasoning_effort else {}) | (self.extra_body or {})


@dataclass(frozen=True)
class Endpoint:
    group: str  # such as "model" or "judge": where the user changes these options
    provider: Provider
    name: str
    options: ChatOptions
    typical_reply_tokens: int = _TYPICAL_REPLY_TOKENS
    relayed: str | None = None  # the route of someone else's calls; our own choose theirs
    with_tools: bool = False

    @cached_property
    def route(self) -> str:
        if self.relayed or self.provider.is_anthropic:
            return self.relayed or MESSAGES
        # From gpt-5.6 on, Chat Completions takes no tools from a model that reasons.
        must_reason = self.facts.reasoning == "always" or self.options.reasoning_effort not in (None, "none")
        refused = self.with_tools and must_reason and self.facts.reasoning and self.facts.caching == "breakpoints"
        return RESPONSES if refused else CHAT

    @property
    def wire(self) -> WireFormat:
        return FORMATS[self.route]

    def of(self, request: Request) -> "Endpoint":
        """Return the endpoint that can take a request of our own."""
        return self._for_tools if request.tools else self

    @cached_property
    def _for_tools(self) -> "Endpoint":
        return replace(self, with_tools=True)

    @cached_property
    def caching(self) -> str:
        """How the provider's prefix cache matches: `automatic`, at `breakpoints`, or `none`."""
        if self.provider.is_anthropic:
            return "breakpoints" if self.route == MESSAGES else "none"
        return self.facts.caching

    @cached_property
    def ignored(self) -> frozenset[str]:
        """The fields that a request may have, to no effect."""
        if self._thinking_disabled:  # DeepSeek then applies them
            return frozenset()
        return frozenset((*self.facts.ignores, *(self.provider.ignores if self.route == CHAT else ())))

    @cached_property
    def model(self) -> str:
        return self.provider.model_id(self.name)

    @cached_property
    def facts(self) -> ModelFacts:
        return model_facts(self.model)

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The request fields as the user asked for them. Replies are cached by these, however they are sent."""
        temperature = self.options.temperature
        given = {
            "model": self.model,
            "temperature": None if temperature is None else float(temperature),
            "max_tokens": self.options.max_tokens,
            "max_completion_tokens": self.options.max_completion_tokens,
        }
        return {name: value for name, value in given.items() if value is not None} | self.options.extras

    @cached_property
    def dialect(self) -> Dialect:
        return Dialect(self.provider, required=self.options.extras.keys())

    @cached_property
    def loaded_model(self) -> str | None:
        return self.provider.loaded_model(self.model)

    @cached_property
    def reasons(self) -> bool:
        thinks = self.facts.thinks and not self._thinking_disabled and self.options.reasoning_effort != "none"
        return thinks or self.dialect.reasons(self.dialect.translate(self.parameters))

    @property
    def _thinking_disabled(self) -> bool:
        return (self.options.extra_body or {}).get("thinking") == {"type": "disabled"}

    @property
    def tier(self) -> str | None:
        return self.provider.service_tier if self.route in (CHAT, RESPONSES) else None

    @property
    def least_wait(self) -> float:
        return _FLEX_WAIT_SECONDS if self.tier == "flex" else _REASONING_WAIT_SECONDS if self.reasons else _WAIT_SECONDS

    def identify(self, request: Request, trial: int) -> Identity:
        return request.identify(self.provider.base_url, self.parameters, trial, self.caching == "breakpoints")

    @cached_property
    def _own_price(self) -> Price:
        return self.options.price.over(self.provider.price)

    @cached_property
    def tariff(self) -> Tariff:
        return Tariff(self.provider.name, self.model, self._own_price)

    @cached_property
    def longest_output(self) -> int | None:
        known = self._own_price.longest_output or self.facts.longest_output
        sent = DEFAULT_LIMIT if self.route == MESSAGES and not self.relayed else None
        return output_limit(self.parameters) or sent or known or self.tariff.context_window

    @property
    def typical_output(self) -> int:
        return self.typical_reply_tokens + _TYPICAL_REASONING_TOKENS * self.reasons

    def worst_case(self, prompt_bytes: int, tier: str | None = None, most_output: int = 10**9) -> float:
        """Return the most that a call can cost. No tokenizer counts more tokens than there are bytes."""
        prompt, output = prompt_bytes + _TOKENS_AROUND_MESSAGES, min(self.longest_output or 0, most_output)
        return max(
            self.tariff.cost(Tokens(prompt, output, *part), served, moment)
            for part in ((0, 0), (prompt, 0), (0, prompt))
            for served in {None, tier or self.tier}  # the provider chooses the tier that serves a call
            for moment in self._price_changes
        )

    @cached_property
    def _price_changes(self) -> list[datetime]:
        return self.tariff.moments()

    @property
    def unknown_price(self) -> str:
        return f"the price of {self.model} at {self.provider.name} is not known"

    @property
    def how_to_price(self) -> str:
        group = self.group
        return (
            f"Give dollars per million tokens, and the most tokens a reply can have: {group}.price.input=… "
            f"{group}.price.output=… {group}.price.longest_output=…. Then budget=DOLLARS can limit the bill"
        )

    def require_price(self) -> None:
        group = self.group
        if not self.tariff.known:
            raise UsageError(f"A budget needs prices, and {self.unknown_price}. {self.how_to_price}.")
        if self.longest_output is None and self.tariff.cost(Tokens(0, 1)):
            raise UsageError(
                f"A budget needs the longest reply that {self.model} can give. State it with "
                f"{group}.price.longest_output=TOKENS, or limit it with {group}.max_tokens=TOKENS."
            )

    def unaffordable(self, budget: float, worst_case: float) -> str:
        """Return the message for a call that the whole budget cannot cover, with the settings that would fix it."""
        message = (
            f"One call to {self.model} could cost ${worst_case:.4f}, which is more than the whole budget of "
            f"${budget:g}. Raise it to budget={worst_case * 2 + 0.005:.2f} or more"
        )
        for_reply = self.tariff.cost(Tokens(0, self.longest_output or 0))
        if self.group not in ("model", "judge") or worst_case - for_reply >= budget / 2:
            return f"{message}."
        fitting = min(int((self.longest_output or 0) * budget / 4 / for_reply), 4096)
        name = "max_completion_tokens" if self.options.max_completion_tokens else "max_tokens"
        setting = f"{self.group}.{name}={max(fitting, 1)}"
        return f"{message}, or limit the reply, which may have {self.longest_output:,} tokens, with {setting}."

    @property
    def address_setting(self) -> str:
        if self.relayed == MESSAGES:
            return "ANTHROPIC_BASE_URL, unless the provider is anthropic"
        if self.group in ("chat", "embeddings"):  # the upstreams of `memtrial router`
            return f"{self.group}.base_url"
        return (
            "provider.embeddings_url, which gives embeddings an address of their own"
            if self.route == EMBEDDINGS
            else "provider.base_url"
        )

    @property
    def succession(self) -> str:
        """What to tell a user whose provider no longer serves the model; empty unless it has a successor."""
        if not (successor := self.facts.successor):
            return ""
        setting = {"model": "model", "judge": "judge.model", "provider": "system.model"}.get(self.group)
        return (
            f". Its shutdown date is {self.facts.shutdown}. Use a provider that still serves it, or its successor"
            f"{f' with {setting}=' if setting else ' '}{successor}; the scores will then not be comparable with those "
            f"of {self.model}"
        )

    @property
    def advice_on_limit(self) -> str:
        """What to tell a user whose limit on tokens leaves no room for a reply."""
        name = "max_completion_tokens" if self.options.max_completion_tokens else "max_tokens"
        advice = f"raise the limit, as with {self.group}.{name}={max(4096, 4 * (output_limit(self.parameters) or 0))}"
        if EFFORT in self.ignored or self.facts.reasoning == "always" or self.options.reasoning_effort == "none":
            return advice
        thinks = self.provider.name == "deepseek"  # which has no effort of none
        setting = "extra_body.thinking.type=disabled" if thinks else f"{EFFORT}=none"
        return f"{advice}, or turn off its reasoning with {self.group}.{setting}"

    def setting_named_in(self, complaint: str) -> str | None:
        """Return the option of the user's that a provider's error is about."""
        for name in self.options.extras:
            if re.search(rf"\b{re.escape(name)}\b", complaint):
                return f"{self.group}.{name if name == EFFORT else 'extra_body'}"
        return None


def relayed_endpoint(group: str, provider: Provider, route: str, model: str, options: ChatOptions) -> Endpoint:
    """Return the endpoint of a call that an outside system makes."""
    if route == EMBEDDINGS:
        return Endpoint(group, provider, model, ChatOptions(price=Price(output=0)), 0, route)
    return Endpoint(group, provider, model, options, relayed=route)
