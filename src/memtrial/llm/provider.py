"""A provider: an OpenAI-compatible address, and how to get in."""

import ipaddress
import json
import os
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from memtrial.errors import UsageError
from memtrial.io.paths import calls_forbidden, origin_of
from memtrial.llm.catalog import family
from memtrial.llm.prices import Price
from memtrial.parts import Amount, Count, Part, build_options, is_unset

CHAT, EMBEDDINGS, RESPONSES, MESSAGES = "chat/completions", "embeddings", "responses", "messages"
_KNOWN_KEYS = {
    "OPENAI_API_KEY": "openai",
    "OPENROUTER_API_KEY": "openrouter",
    "GROQ_API_KEY": "groq",
    "ANTHROPIC_API_KEY": "anthropic",
    "GEMINI_API_KEY": "gemini",
    "AZURE_OPENAI_API_KEY": "azure",
    "DEEPSEEK_API_KEY": "deepseek",
}
_EMBEDDINGS_KEY = "EMBEDDINGS_API_KEY"
_SHORTEST_SECRET = 6
_ANTHROPIC = "api.anthropic.com"
# These refuse a prompt that is too long. Any other server may cut it in silence.
_NEVER_CUT = ("api.openai.com", _ANTHROPIC, "api.deepseek.com", "api.groq.com", ".googleapis.com", ".azure.com")


def _plain_address(value: str, info: ValidationInfo) -> str:
    url = value.strip().rstrip("/").replace("//openai/v1", "/openai/v1")  # Azure shows its endpoints with a slash
    parts = urlsplit(url)
    if "@" in url or parts.query:
        # Not a ValueError, whose message would repeat the secret.
        raise UsageError(
            f"provider.{info.field_name} is written to result files, so it cannot hold a password or a query. "
            f"Put the key in {'LLM_API_KEY' if info.field_name == 'base_url' else _EMBEDDINGS_KEY}."
        )
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be an address such as http://127.0.0.1:8000/v1")
    return url


Address = Annotated[str, AfterValidator(_plain_address)]


class Provider(Part):
    base_url: Address
    embeddings_url: Address | None = Field(None, exclude_if=is_unset)
    key_variables: tuple[str, ...] = Field((), exclude=True)
    key_required: bool = Field(True, exclude=True)
    headers: dict[str, str] | None = Field(None, exclude=True)
    service_tier: Literal["auto", "default", "flex", "scale", "priority", "fast"] | None = Field(None, exclude=True)
    # Model names that start with a key here get its value put in front. Requests record the outcome.
    vendors: dict[str, str] = Field({}, exclude=True)
    refuses: tuple[str, ...] = Field((), exclude=True)  # request fields, whatever the model
    ignores: tuple[str, ...] = Field((), exclude=True)  # fields of Chat Completions that it takes and does not apply
    swaps_models: bool = Field(False, exclude=True)  # another model may answer tomorrow, under the same name
    timeout: Amount | None = Field(None, gt=0, exclude=True)
    attempts: Count = Field(8, exclude=True)
    requests_per_minute: Amount | None = Field(None, gt=0, exclude=True)
    tokens_per_minute: Amount | None = Field(None, gt=0, exclude=True)
    price: Price = Field(default_factory=Price, exclude=True)

    @field_validator("headers")
    @classmethod
    def _sendable(cls, headers: dict[str, str] | None) -> dict[str, str] | None:
        for name, value in (headers or {}).items():
            if not (name + value).isascii() or not (name + value).isprintable():
                raise UsageError(f"provider.headers: {name} holds characters that no HTTP header can.")
        return headers

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def hosted(self) -> bool:
        """Whether a call is likely to be billed: the address is on the internet, and wants a key."""
        try:
            return self.key_required and ipaddress.ip_address(self.host).is_global
        except ValueError:
            return self.key_required and self.host != "localhost"

    @property
    def is_anthropic(self) -> bool:
        return self.name == "anthropic" or self.host == _ANTHROPIC

    @property
    def may_cut_prompts(self) -> bool:
        return not self.host.endswith(_NEVER_CUT)

    @property
    def is_default(self) -> bool:
        """Whether it is where OpenAI's clients would go by themselves."""
        addresses = (os.environ.get(name, "").strip().rstrip("/") for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"))
        return not self.embeddings_url and self.base_url == next(filter(None, addresses), "https://api.openai.com/v1")

    @property
    def usable(self) -> bool:
        return not self.key_required or self._key_variable() is not None

    def serving(self, route: str) -> Self:
        """Return the provider of a route. A second address never gets this one's key, headers or prices."""
        if route == MESSAGES and not self.is_anthropic:
            return self._of_the_anthropic_sdk()
        if route != EMBEDDINGS or not self.embeddings_url:
            return self
        host = urlsplit(self.embeddings_url).hostname
        other = type(self)(
            name="openai" if host == "api.openai.com" else self.embeddings_url,  # by which prices are looked up
            base_url=self.embeddings_url,
            key_variables=(_EMBEDDINGS_KEY, *(["OPENAI_API_KEY"] if host == "api.openai.com" else [])),
            attempts=self.attempts,
            timeout=self.timeout,
        )
        return other if other.hosted else other.model_copy(update={"key_required": False, "price": Price(input=0)})

    def _of_the_anthropic_sdk(self) -> Self:
        """Return where that SDK would go by itself."""
        address = os.environ.get("ANTHROPIC_BASE_URL", "").strip().rstrip("/") or f"https://{_ANTHROPIC}"
        options: dict[str, Any] = {"name": "anthropic", "base_url": f"{address.removesuffix('/v1')}/v1"}
        options |= {"key_variables": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")}
        other = build_options(
            type(self), options | {"attempts": self.attempts, "timeout": self.timeout}, "ANTHROPIC_BASE_URL"
        )
        price = self.price if other.base_url == self.base_url else other.price
        return other.model_copy(update={"key_required": other.hosted, "price": price})

    def model_id(self, name: str) -> str:
        vendor = next((vendor for start, vendor in self.vendors.items() if name.startswith(start)), None)
        return f"{vendor}/{name}" if vendor and "/" not in name else name

    def loaded_model(self, name: str | None) -> str | None:
        """Ask a server that swaps models which one now answers to this name. None if it does not say.

        The result is the model's id, then `|`, then what the server tells of its weights.
        """
        if not self.swaps_models or calls_forbidden() or not self.usable:
            return None
        import httpx2

        try:
            listed = httpx2.get(f"{self.base_url}/models", headers=self.request_headers(CHAT), timeout=10).json()[
                "data"
            ]
            (entry,) = [entry for entry in listed if name and family(entry["id"]) == family(name)] or listed
            return f"{entry['id']}|{_weights(entry)}"
        except (httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError):
            return None

    def request_headers(self, route: str) -> dict[str, str]:
        """Return the headers that get a call in, as the route's official SDK sends them."""
        key, variable = self.key() or "none", self._key_variable()
        headers = {"authorization": f"Bearer {key}"}
        if route == MESSAGES:
            headers = headers if variable == "ANTHROPIC_AUTH_TOKEN" else {"x-api-key": key}
            headers["anthropic-version"] = "2023-06-01"
        elif self.name == "openai":
            account = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
            headers |= {header: os.environ[name] for header, name in account.items() if os.environ.get(name)}
        return headers | {name.lower(): value for name, value in (self.headers or {}).items()}

    def key(self) -> str | None:
        if variable := self._key_variable():
            key = os.environ[variable].strip()
            if not (key.isascii() and key.isprintable()):
                raise UsageError(f"{variable} holds characters that no key has. Copy the key again.")
            return key
        if self.key_required:
            raise self.missing_key()
        return None

    def key_origin(self) -> str:
        """Say which variable holds the key, and where its value came from."""
        if variable := self._key_variable():
            return f"check {variable}, which is set {origin_of(variable)}"
        return f"none was sent, so set {' or '.join(self.key_variables) or 'provider.key_variables'}"

    def redact(self, text: str) -> str:
        """Remove the key and the headers' values, which providers quote back as they are or inside JSON."""
        for secret in (os.environ.get(self._key_variable() or "", "").strip(), *(self.headers or {}).values()):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(json.dumps(secret)[1:-1], "[key]").replace(secret, "[key]")
        return text

    def missing_key(self) -> UsageError:
        hints = [
            f" {variable} is set: to use it, add provider={name}."
            for variable, name in _KNOWN_KEYS.items()
            if os.environ.get(variable, "").strip()
        ]
        return UsageError(
            f"The provider {self.name} ({self.base_url}) needs a key. Set {' or '.join(self.key_variables)}, "
            "in the environment or in .env."
            + ("".join(hints) or " For a server that needs no key, add provider=local.")
        )

    def _key_variable(self) -> str | None:
        return next((name for name in self.key_variables if os.environ.get(name, "").strip()), None)


def _weights(entry: dict[str, Any]) -> str:
    """Return what tells two models of one name apart: vLLM gives their source, and llama.cpp their size."""
    source = str(entry.get("root") or "").rstrip("/").rpartition("/")[2]
    return source or str((entry.get("meta") or {}).get("size") or "")
