"""What a run cost at list prices, from the token counts in its hashed files, so that everyone gets the same figures.

The judge is left out, as it is no part of the system under test.
"""

from dataclasses import dataclass
from functools import cache

from memtrial.llm.prices import PRICE_DATE, Price, Tariff, Tokens
from memtrial.results.run_folder import RunFolder


@dataclass(frozen=True)
class Spend:
    """Calls, their tokens and their price. None means not measured, or with no list price."""

    calls: int | None = 0
    tokens: int | None = 0
    dollars: float | None = 0.0
    at_least: bool = False  # the system may have made calls that were not seen

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            None if self.calls is None or other.calls is None else self.calls + other.calls,
            None if self.tokens is None or other.tokens is None else self.tokens + other.tokens,
            None if self.dollars is None or other.dollars is None else self.dollars + other.dollars,
            self.at_least or other.at_least,
        )


NOT_MEASURED = Spend(None, None, None)


def cost_of(run: RunFolder) -> Spend:
    """Return what a run's ingestion and answers cost together."""
    return ingestion(run) + answering(run)


def dollars_per_thousand(run: RunFolder) -> float | None:
    """Return a run's cost for each thousand questions, or None if a part of it is not known."""
    dollars = cost_of(run).dollars
    return None if dollars is None else 1000 * dollars / run.metrics.questions


def ingestion(run: RunFolder) -> Spend:
    """Return what the system spent on taking in the episodes."""
    return own_calls(run, "ingest")


def answering(run: RunFolder) -> Spend:
    """Return what the questions cost: the system's own calls, and those of the run's model."""
    return own_calls(run, "query") + _model_calls(run)


def own_calls(run: RunFolder, phase: str) -> Spend:
    """Return what the system itself spent in a phase, "ingest" or "query"."""
    system = run.config.answering.system
    built_in = system.target and not system.method  # its model may still make calls of its own
    if run.metrics.system_tokens is None:
        return Spend() if built_in else NOT_MEASURED
    if not (counts := run.metrics.system_tokens[phase].items()):
        return Spend(at_least=not built_in and not system.is_sealed)
    unseen = Spend(at_least=bool(run.metrics.lengths.mean_tool_calls and system.settings.get("url")))  # a server's own
    return sum((_priced(run, model, c.calls, c.prompt_tokens, c.completion_tokens) for model, c in counts), unseen)


def model_call(run: RunFolder, prompt: int | None, completion: int | None, calls: int = 1) -> Spend:
    """Price tokens of the model that the run gives its contexts to. A run that has no such LLM spends nothing."""
    made = run.config.answering
    if not (made.model and made.prompt and made.provider) or made.system.answers_itself:
        return Spend()
    if prompt is None or completion is None:
        return NOT_MEASURED
    return _priced(run, run.metrics.answered_by("model") or made.model.name, calls, prompt, completion)


def list_price(run: RunFolder, model: str, prompt: int, completion: int) -> float | None:
    """Return the dollars of one call."""
    return _priced(run, model, 1, prompt, completion).dollars


def _model_calls(run: RunFolder) -> Spend:
    lengths = run.metrics.lengths
    prompt = lengths.total_prompt_tokens
    calls = round(prompt / lengths.mean_prompt_tokens) if prompt and lengths.mean_prompt_tokens else 1
    return model_call(run, prompt, lengths.total_completion_tokens, calls)


def _priced(run: RunFolder, model: str, calls: int, prompt: int, completion: int) -> Spend:
    provider = run.config.answering.provider
    if not (tariff := _tariff((provider and provider.base_url) or "", model, writes=completion > 0)):
        return Spend(calls, prompt + completion, None)
    # At the rates of a call of the mean length, since a price may rise with the length of one prompt.
    each = Tokens(max(1, round(prompt / calls)))
    reading = tariff.cost(each, moment=PRICE_DATE)
    writing = tariff.cost(each._replace(completion=1000), moment=PRICE_DATE) - reading
    return Spend(calls, prompt + completion, prompt * reading / each.prompt + completion * writing / 1000)


@cache
def _tariff(address: str, model: str, *, writes: bool) -> Tariff | None:
    """Return the model's prices at its provider or, behind a proxy that has no price list, at its maker."""
    given = None if writes else Price(output=0)  # an embedding model has no price for output
    return next((tariff for where in (address, "") if (tariff := Tariff(where, model, given)).known), None)
