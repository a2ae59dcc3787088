"""Prompt templates: plain text, in which only the named placeholders mean anything."""

import re
import string
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from memtrial.errors import UsageError
from memtrial.io.files import read_text, read_yaml, sha256_of_text
from memtrial.io.paths import conf_file
from memtrial.io.python_strings import string_in_source
from memtrial.parts import Count, Options, Part
from memtrial.pins import Pin


class Template(Options):
    """Text from a file of the user's, or else from one key of a pinned YAML or Python file."""

    file: str | None = Field(None, exclude=True)
    pin: Pin | None = Field(None, exclude=True)
    key: str | None = Field(None, exclude=True)
    # How the pinned text writes a placeholder: {name}; as for str.format, perhaps with no names; or <name>.
    spelling: Literal["braces", "format", "angles"] = Field("braces", exclude=True)

    @cached_property
    def text(self) -> str:
        if self.file is not None:
            return read_text(self.path)
        pin, key = self._pinned()
        if pin.url.endswith(".py"):
            value = string_in_source(read_text(pin.locate()), key)
        else:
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
        found = self._split(names)[1::2]
        for name in names:
            if name not in found:
                source = self.key if self.file is None else self.path
                raise UsageError(f"The prompt {source} has no {{{name}}}. Add it where the {name} belongs.")

    def fill(self, **values: str) -> tuple[str, ...]:
        """Return the prompt in pieces, so that many questions can share one copy of a long context.

        It takes one pass, so a placeholder inside a value stays as typed.
        """
        return tuple(values[piece] if index % 2 else piece for index, piece in enumerate(self._split(tuple(values))))

    def pieces_before(self, *names: str) -> int:
        """Return how many pieces of an answer prompt come before the first of these placeholders."""
        pieces = self._split(("context", "question"))
        return next((index for index in range(1, len(pieces), 2) if pieces[index] in names), len(pieces))

    def _split(self, names: tuple[str, ...]) -> list[str]:
        """Return text and names in turn. Placeholders with no name take the names in order."""
        spelling = self.spelling if self.file is None else "braces"
        if spelling != "format":
            pattern = "<({})>" if spelling == "angles" else r"\{{({})\}}"
            return re.split(pattern.format("|".join(names) or "(?!)"), self.text)
        pieces, unnamed = [""], iter(names)
        for text, name, _, _ in string.Formatter().parse(self.text):
            pieces[-1] += text
            if name is not None:
                pieces += [name or next(unnamed, ""), ""]
        return pieces

    def _pinned(self) -> tuple[Pin, str]:
        if self.pin is None or self.key is None:
            raise UsageError("A prompt needs either `file`, or both `pin` and `key`.")
        return self.pin, self.key


def templates(options: Options) -> dict[tuple[str, ...], Template]:
    """Return each template among the options, also one level down, by its path of keys."""
    found: dict[tuple[str, ...], Any] = {(name,): value for name, value in options}
    found |= {(name, key): each for name, value in options if isinstance(value, dict) for key, each in value.items()}
    return {path: value for path, value in found.items() if isinstance(value, Template)}


class Prompt(Part, Template):
    """The answer prompt."""

    typical_reply_tokens: Count = Field(50, exclude=True)

    def check(self) -> None:
        self.require("question")

    def record(self) -> dict[str, Any]:
        return {"name": self.name, **self.fingerprint()}
