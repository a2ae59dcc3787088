"""How to reach an MCP server."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

STORE = "{store}"  # stands for an episode's own folder or namespace, anywhere in an address


class Address(NamedTuple):
    """A command with its variables, or a URL with its headers."""

    values: Mapping[str, str]
    command: Sequence[str] = ()
    url: str = ""
