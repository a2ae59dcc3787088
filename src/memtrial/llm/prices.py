"""What a model's tokens cost."""

from functools import cache
from typing import Any

from memtrial.parts import Amount, Count, Options

# From OpenAI's model pages. Any other model is bounded by its context window.
_LONGEST_OUTPUT = {"gpt-4o-mini": 16_384, "gpt-4o": 16_384, "gpt-4.1-mini": 32_768, "gpt-4.1": 32_768}


class Price(Options):
    """Dollars a million tokens, and the most tokens that one reply can have."""

    input: Amount | None = None
    cached: Amount | None = None
    output: Amount | None = None
    longest_output: Count | None = None

    @property
    def known(self) -> bool:
        return self.input is not None and self.output is not None

    def of(self, prompt_tokens: int, completion_tokens: int, cached_tokens: int = 0) -> float:
        full = self.input or 0
        cached = full if self.cached is None else self.cached
        prompt = (prompt_tokens - cached_tokens) * full + cached_tokens * cached
        return (prompt + completion_tokens * (self.output or 0)) / 1e6

    def over(self, listed: "Price") -> "Price":
        """This price, with its gaps filled from the list price."""
        given = self.model_dump(exclude_none=True)
        if self.input is not None:
            given.setdefault("cached", None)  # a listed discount does not apply to another rate
        return listed.model_copy(update=given)


@cache
def list_price(provider: str, model: str) -> Price:
    """The price in the table that ships with genai-prices; where it has tiers, the dearest."""
    import genai_prices

    try:
        found = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model, provider_id=provider)
    except LookupError:
        # OpenRouter also takes OpenAI's models without their vendor.
        return list_price(provider, f"openai/{model}") if provider == "openrouter" and "/" not in model else Price()
    rates = found.model_price
    return Price(
        input=_dearest(rates.input_mtok),
        cached=_dearest(rates.cache_read_mtok),
        output=_dearest(rates.output_mtok),
        longest_output=_LONGEST_OUTPUT.get(found.model.id.removeprefix("openai/"), found.model.context_window),
    )


def _dearest(rate: Any) -> float | None:
    if hasattr(rate, "tiers"):
        return float(max(rate.base, *(tier.price for tier in rate.tiers)))
    return None if rate is None else float(rate)
