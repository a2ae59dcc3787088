"""Reads a request of any route as a list of messages."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple


class Said(NamedTuple):
    role: str
    text: str
    call_id: str | None = None  # of the tool call whose result it is


def messages_of(request: dict[str, Any]) -> list[Said]:
    said = [Said("system", _text(request[name])) for name in ("system", "instructions") if request.get(name)]
    prompt = request.get("messages") or request.get("input") or []
    if not isinstance(prompt, list) or not all(isinstance(item, dict) for item in prompt):  # such as texts to embed
        return [*said, Said("input", _text(prompt))]
    return said + [each for item in prompt for each in _read(item) if each.text or each.call_id]


def _read(item: dict[str, Any]) -> Iterator[Said]:
    if item.get("type") == "function_call_output":
        yield Said("tool", _text(item.get("output")), item.get("call_id"))
    elif isinstance(content := item.get("content"), list):
        results = [part for part in content if isinstance(part, dict) and part.get("type") == "tool_result"]
        yield from (Said("tool", _text(part.get("content")), part.get("tool_use_id")) for part in results)
        rest = [part for part in content if part not in results]
        yield Said(str(item.get("role", "assistant")), _text(rest, ""), item.get("tool_call_id"))
    else:
        yield Said(str(item.get("role", "assistant")), _text(content), item.get("tool_call_id"))


def _text(content: Any, between: str = "\n") -> str:
    if isinstance(content, list):
        return between.join(_text(part) for part in content)
    if isinstance(content, dict):
        return str(content["text"]) if "text" in content else f"[{content.get('type')}]"
    return content if isinstance(content, str) else "" if content is None else json.dumps(content)
