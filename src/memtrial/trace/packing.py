"""Cuts a request into parts, so that text which several requests share is stored once."""

import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from memtrial.io.files import sha256_of_text
from memtrial.io.secret_options import is_secret

Part = str | list[str]  # text, or the id of a text in a list of its own
CONTEXT = "\0context\0"  # stands for the question's context, which contexts.jsonl holds
_LINE_END = "\\n"  # as JSON writes it
_IN_A_LONG_LINE = re.compile(r"(?<=[.}] )|(?<=},)")
_LONG_LINE, _LINES_PER_PART, _SHORTEST_SHARED = 1000, 8, 64


def id_of(text: str) -> str:
    return sha256_of_text(text)[:16]


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Return JSON with each text changed, and with none under the name of a secret."""
    if isinstance(value, dict):
        return {
            name: "[key]" if isinstance(each, str) and is_secret(name, each) else with_texts(each, change)
            for name, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [with_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def pack(request: Any, texts: dict[str, str]) -> list[Part]:
    """Return the parts of a request's JSON, and add to `texts` those that they name."""
    parts: list[Part] = []
    # JSON can carry half a surrogate pair, which no UTF-8 file can.
    for text in _cut(json.dumps(request, ensure_ascii=False).encode(errors="replace").decode()):
        if len(text) < _SHORTEST_SHARED:
            parts.append(text)
        else:
            texts.setdefault(id := id_of(text), text)
            parts.append([id])
    return parts


def ids_in(parts: Sequence[Part]) -> list[str]:
    return [part[0] for part in parts if not isinstance(part, str)]


def unpack(parts: Sequence[Part], texts: Mapping[str, str], context: str) -> Any:
    request = json.loads("".join(part if isinstance(part, str) else texts[part[0]] for part in parts))
    return with_texts(request, lambda text: text.replace(CONTEXT, context))


def _cut(text: str) -> Iterator[str]:
    """Cut after a blank line, or a line that its own hash picks. So shared text is cut alike wherever it starts."""
    held: list[str] = []
    *lines, last = text.split(_LINE_END)
    for line in (*(line + _LINE_END for line in lines), last):
        for piece in _IN_A_LONG_LINE.split(line) if len(line) > _LONG_LINE else (line,):
            held.append(piece)
            if piece == _LINE_END or not zlib.crc32(piece.encode()) % _LINES_PER_PART:
                yield "".join(held)
                held = []
    yield "".join(held)
