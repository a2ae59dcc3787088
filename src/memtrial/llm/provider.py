"""A provider: an OpenAI-compatible address, and how to get in."""

import ipaddress
import os
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator

from memtrial.errors import UsageError
from memtrial.llm.prices import Price
from memtrial.parts import Amount, Count, Part

_KNOWN_KEYS = {"OPENAI_API_KEY": "openai", "OPENROUTER_API_KEY": "openrouter", "GROQ_API_KEY": "groq"}


class Provider(Part):
    base_url: str
    key_variables: tuple[str, ...] = Field((), exclude=True)
    key_required: bool = Field(True, exclude=True)
    # Model names that start with a key here get its value put in front. Requests record the outcome.
    vendors: dict[str, str] = Field({}, exclude=True)
    timeout: Amount | None = Field(None, gt=0, exclude=True)
    attempts: Count = Field(8, exclude=True)
    requests_per_minute: Amount | None = Field(None, gt=0, exclude=True)
    tokens_per_minute: Amount | None = Field(None, gt=0, exclude=True)
    price: Price = Field(default_factory=Price, exclude=True)

    @field_validator("base_url", mode="wrap")
    @classmethod
    def _plain_address(cls, value: Any, handler: ValidatorFunctionWrapHandler) -> str:
        url: str = handler(value).strip().rstrip("/")
        parts = urlsplit(url)
        if "@" in url or parts.query:
            # Not a ValueError, whose message would repeat the secret.
            raise UsageError(
                "provider.base_url is written to result files, so it cannot hold a password or a query. "
                "Put the key in LLM_API_KEY."
            )
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("should be an address such as http://127.0.0.1:8000/v1")
        return url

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
    def is_default(self) -> bool:
        """Whether it is where OpenAI's clients would go by themselves."""
        addresses = (os.environ.get(name, "").strip().rstrip("/") for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"))
        return self.base_url == next(filter(None, addresses), "https://api.openai.com/v1")

    @property
    def usable(self) -> bool:
        return not self.key_required or self._key_variable() is not None

    def model_id(self, name: str) -> str:
        vendor = next((vendor for start, vendor in self.vendors.items() if name.startswith(start)), None)
        return f"{vendor}/{name}" if vendor and "/" not in name else name

    def key(self) -> str | None:
        if variable := self._key_variable():
            key = os.environ[variable].strip()
            if not (key.isascii() and key.isprintable()):
                raise UsageError(f"{variable} holds characters that no key has. Copy the key again.")
            return key
        if self.key_required:
            raise self.missing_key()
        return None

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
