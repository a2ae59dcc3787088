"""Prompt templates: plain text, in which only the named placeholders mean anything."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

from memtrial.errors import UsageError
from memtrial.files import read_text, read_yaml, sha256_of_text
from memtrial.parts import Count, Options, Part
from memtrial.pins import Pin
from memtrial.places import conf_file


class Template(Options):
    """Text from a file of the user's, or else from one key of a pinned YAML file."""

    file: str | None = Field(None, exclude=True)
    pin: Pin | None = Field(None, exclude=True)
    key: str | None = Field(None, exclude=True)

    @cached_property
    def text(self) -> str:
        if self.file is not None:
            return read_text(self.path)
        pin, key = self._pinned()
        value = read_yaml(pin.locate())
        for step in key.split("."):
            value = value.get(step) if isinstance(value, dict) else None
        if not isinstance(value, str):
            raise UsageError(f"{pin.url} has no prompt under the key {key}.")
        return value

    @property
    def path(self) -> Path:
        name = str(self.file)
        for path in (Path(name).expanduser(), conf_file(name)):
            if path.is_file():
                return path
        raise UsageError(f"The prompt file {name} is neither in the working folder nor under conf/.")

    def fingerprint(self) -> dict[str, str]:
        if self.file is not None:
            return {"sha256": sha256_of_text(self.text)}
        pin, key = self._pinned()
        return {"sha256": pin.sha256, "key": key}

    def require(self, *names: str) -> None:
        """Read the text, and insist on these placeholders."""
        text = self.text
        for name in names:
            if f"{{{name}}}" not in text:
                source = self.key if self.file is None else self.path
                raise UsageError(f"The prompt {source} has no {{{name}}}. Add it where the {name} belongs.")

    def fill(self, **values: str) -> tuple[str, ...]:
        """The prompt in pieces, so that many questions can share one copy of a long context.

        It takes one pass, so a placeholder inside a value stays as typed.
        """
        pieces = re.split(r"\{(" + "|".join(values) + r")\}", self.text)
        return tuple(values[piece] if index % 2 else piece for index, piece in enumerate(pieces))

    def _pinned(self) -> tuple[Pin, str]:
        if self.pin is None or self.key is None:
            raise UsageError("A prompt needs either `file`, or both `pin` and `key`.")
        return self.pin, self.key


class Prompt(Part, Template):
    """The answer prompt."""

    typical_reply_tokens: Count = Field(50, exclude=True)

    def check(self) -> None:
        self.require("question")

    def record(self) -> dict[str, Any]:
        return {"name": self.name, **self.fingerprint()}
