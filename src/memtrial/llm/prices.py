"""What a call costs: the list prices of genai-prices, under any that the user gives."""

import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from memtrial.parts import Amount, Count, Options

# Some list prices change on set dates. Tables use those of this day, so that they are the same on every other.
PRICE_DATE = datetime(2026, 12, 25, tzinfo=UTC)
_LENGTH_STEP = 1000  # prices that rise with a prompt's length do so at a multiple of it
_HALF_HOUR = 1800  # off-peak prices start and end on one


class Price(Options):
    """Dollars per million tokens, and the most tokens that one reply can have."""

    input: Amount | None = None
    cached: Amount | None = None
    cache_write: Amount | None = None
    output: Amount | None = None
    longest_output: Count | None = None

    def over(self, other: "Price") -> "Price":
        """Return this price, with its gaps filled from the other."""
        own_rate = {} if self.input is None else {"cached": None, "cache_write": None}
        return other.model_copy(update=own_rate | self.model_dump(exclude_none=True))


class Tokens(NamedTuple):
    prompt: int
    completion: int = 0  # with reasoning
    cached: int = 0  # of the prompt, read from the provider's prefix cache
    written: int = 0  # of the prompt, written to it


class Tariff:
    """The prices of one model at one provider, which is given by its name or its address. With none, the maker's."""

    def __init__(self, provider: str, model: str, given: Price | None = None) -> None:
        import genai_prices

        self._listed, self._given = None, given or Price()
        # OpenRouter also takes OpenAI's models without their vendor.
        names = [(provider, model), *([(provider, f"openai/{model}")] if "openrouter" in provider else [])]
        # From the name of an embedder, genai-prices cannot tell its maker.
        for seller, name in [*names, *([] if provider else [("openai", model)])]:
            where: dict[str, Any] = {"provider_api_url" if "://" in seller else "provider_id": seller or None}
            try:
                self._listed = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), name, **where).model
                break
            except LookupError:
                continue
        self._varies = self._listed is not None and isinstance(self._listed.prices, list)
        self.context_window = self._listed.context_window if self._listed else None
        self._per_token = cache(self._calculate_per_token)
        rates = self._rates(None, PRICE_DATE)
        self.known = "input_mtok" in rates and "output_mtok" in rates

    def cost(self, tokens: Tokens, tier: str | None = None, moment: datetime | None = None) -> float:
        """Return the dollars of one call, by default at the prices of now; 0 if they are not known."""
        if not self.known:
            return 0.0
        length = -(-max(tokens.prompt, 1) // _LENGTH_STEP) * _LENGTH_STEP
        fresh, cached, written, output = self._per_token(length, tier, moment or self._now())
        prompt = (tokens.prompt - tokens.cached - tokens.written) * fresh + tokens.cached * cached
        return prompt + tokens.written * written + tokens.completion * output

    def moments(self) -> list[datetime]:
        """Return one moment for each set of prices of the next 24 hours."""
        day = (self._now() + timedelta(minutes=30 * step) for step in range(48 if self._varies else 1))
        return list({str(self._rates(None, moment)): moment for moment in day}.values())

    def _now(self) -> datetime:
        if not self._varies:
            return PRICE_DATE
        return max(datetime.fromtimestamp(time.time() // _HALF_HOUR * _HALF_HOUR, UTC), PRICE_DATE)

    def _calculate_per_token(self, length: int, tier: str | None, moment: datetime) -> list[float]:
        """Return the dollars per fresh, cached, written and output token, for a prompt of this length.

        genai-prices is asked once for each length and not for each call, which would take a tenth of a run's CPU.
        """
        from genai_prices.types import ModelPrice, Usage

        price = ModelPrice(**self._rates(tier, moment))
        calls = (
            price.calc_price(Usage(input_tokens=length, output_tokens=length))["input_price"],
            price.calc_price(Usage(input_tokens=length, cache_read_tokens=length))["input_price"],
            price.calc_price(Usage(input_tokens=length, cache_write_tokens=length))["input_price"],
            price.calc_price(Usage(input_tokens=length, output_tokens=length))["output_price"],
        )
        return [float(dollars / length) for dollars in calls]

    def _rates(self, tier: str | None, moment: datetime) -> dict[str, Decimal]:
        listed = self._listed and self._listed.get_prices(moment, {"service_tier": tier or "default"})
        given = self._given
        rates = {}
        for name, own, ask_list in (
            ("input_mtok", given.input, True),
            ("output_mtok", given.output, True),
            # A listed discount does not apply to a rate of the user's.
            ("cache_read_mtok", given.cached, given.input is None),
            ("cache_write_mtok", given.cache_write, given.input is None),
        ):
            if own is not None:
                rates[name] = Decimal(str(own))
            elif listed and ask_list and (rate := getattr(listed, name)) is not None:
                rates[name] = rate
        if listed and listed.input_mtok is not None and listed.output_mtok is None:  # an embedder has no output
            rates.setdefault("output_mtok", Decimal(0))
        return rates
