"""Finds out whether the provider serves the models that a system calls, with one tiny request to each."""

from collections.abc import Iterator

from memtrial.adapters.service import Service, embedding_size
from memtrial.errors import IncompleteError
from memtrial.io.console import say
from memtrial.llm.money import Usage
from memtrial.llm.provider import CHAT, EMBEDDINGS
from memtrial.systems.base import Setup, System
from memtrial.workers.routed import Site

_REFUSALS = ("unknown_model", "rejected", "bad_parameter")  # any other status is an outage, which gives no verdict
_SECONDS_TO_SETTLE = 5


def missing_models(system: System, setup: Setup, usages: list[Usage]) -> Iterator[str]:
    """Yield what the provider lacks, with the remedy, and append what each request spent to `usages`."""
    for route, model in system.needed_models.items():
        usages.append(usage := Usage())
        with Site(system.name, setup, usage, set(), trying=True) as site:  # one for each, since a refusal stops it
            traffic = site.traffic()
            try:
                say(f"The provider serves {model}{_try(route, traffic.address, model)}.")
            except (OSError, LookupError, TypeError) as error:
                fault = next((call.error for call in traffic.collect(_SECONDS_TO_SETTLE) if call.error), None)
                if fault and fault.status not in _REFUSALS:
                    raise IncompleteError(f"The check could not finish: {usage.stopped or fault}.") from None
                cause = setup.provider.redact(str(fault or error)).rstrip(".")
                yield f"/{route} failed for {model}: {cause}. {_remedy(system, route)}"


def _try(route: str, address: str, model: str) -> str:
    """Make the request, and return what it showed."""
    if route == EMBEDDINGS:
        return f", with vectors of size {embedding_size(address, model):,}"
    Service(address).call("POST", f"/{CHAT}", {"model": model, "messages": [{"role": "user", "content": "Say OK."}]})
    return ""


def _remedy(system: System, route: str) -> str:
    if route == EMBEDDINGS:
        return "Set system.embedder to a model that it serves, or provider.embeddings_url to another server."
    return f"Set {'model.name' if system.uses_run_model else 'system.model'} to a model that it serves."
