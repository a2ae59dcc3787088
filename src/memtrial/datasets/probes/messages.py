"""Reads chat messages as the common APIs and tracers write them, and gives each speaker its usual role."""

import json
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from memtrial.datasets.file import cell_text
from memtrial.io.rows import composed, list_in_cell, lower_keys

USER, ASSISTANT = "user", "assistant"
_ROLES = {
    **dict.fromkeys((USER, "human", "customer", "enduser", "client", "visitor", "requester"), USER),
    **dict.fromkeys((ASSISTANT, "ai", "agent", "admin", "support", "bot", "gpt", "chatgpt", "model"), ASSISTANT),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "observation", "ipython", "reasoning"), "tool"),
}
ROLES = frozenset(_ROLES.values())
_NOT_SPOKEN = re.compile(r"(system|tool|function)(?![a-z])")
_ROLE_KEYS = ("role", "speaker", "from", "sender")
_TEXT_KEYS = ("content", "text", "value", "parts")
# Where a request or a response keeps its messages, or its one text.
_WRAPPERS = (
    *("messages", "choices", "generations", "message", "kwargs", "args"),
    *("output", "answer", "response", "input", "question", "query", "prompt", "content", "text"),
)


class Utterance(NamedTuple):
    speaker: str
    text: str


@lru_cache(maxsize=1024)
def role_of(speaker: str) -> str:
    """Return the usual name of a role, as "tool" for ToolMessage or tool_result, or else the speaker's own name."""
    name = unicodedata.normalize("NFKC", speaker).casefold().strip(" .:\t\n")
    name = name.removesuffix("chunk").removesuffix("message").strip(" _-")
    if not_spoken := _NOT_SPOKEN.match(name):
        name = not_spoken[1]
    return _ROLES.get(re.sub("[ _-]", "", name), composed(speaker.strip()))


def listed_messages(cell: Any) -> tuple[list[Utterance], str]:
    """Return the messages of a list, and the first date that one of them has. Raises ValueError."""
    items = _decoded(cell)
    if not isinstance(items, list) and (isinstance(items, dict) or cell_text(items, "messages")):
        raise ValueError('messages should be a list, such as [{"role": "user", "content": "Hello"}]')
    messages, date = [], ""
    for number, item in enumerate(items if isinstance(items, list) else [], 1):
        fields = lower_keys(item) if isinstance(item, dict) else {}
        if (message := _message(fields)) is None:
            raise ValueError(f"message {number} should have a role and a content")
        messages.append(message)
        date = date or cell_text(fields.get("date") or fields.get("timestamp"), "date")
    return messages, date


def traced_messages(value: Any, speaker: str) -> list[Utterance]:
    """Return the messages in a traced request or response, however it wraps them. A bare text is `speaker`'s."""
    value = _decoded(value)
    if isinstance(value, list):
        if len(value) == 2 and all(isinstance(each, str) for each in value) and role_of(value[0]) in ROLES:
            return [Utterance(value[0], text_of(value[1]))]
        return [message for item in value for message in traced_messages(item, speaker)]
    if not isinstance(value, dict):
        return [Utterance(speaker, text)] if (text := text_of(value)) else []
    if message := _message(fields := lower_keys(value)):
        return [message]
    inside = (fields[key][:1] if key == "choices" else fields[key] for key in _WRAPPERS if fields.get(key))
    return next(filter(None, (traced_messages(each, speaker) for each in inside)), [])


def text_of(content: Any) -> str:
    """Return a message's text, without the parts that are images, tool calls or reasoning."""
    if not isinstance(content, list):
        return cell_text(content, "content")
    spoken = (part for part in content if not (isinstance(part, dict) and part.get("type") == "reasoning"))
    texts = (cell_text(part.get("text") if isinstance(part, dict) else part, "content") for part in spoken)
    return "\n".join(filter(None, texts))


def _message(fields: dict[str, Any]) -> Utterance | None:
    kind = str(fields.get("type"))
    if kind == "constructor" and isinstance(fields.get("kwargs"), dict) and fields.get("id"):  # LangChain's dumps()
        return _message({"role": fields["id"][-1], **fields["kwargs"]})
    if role_of(kind) in ROLES and isinstance(fields.get("data"), dict):  # LangChain's messages_to_dict()
        return _message({"role": kind, **fields["data"]})
    role = next((fields[key] for key in _ROLE_KEYS if fields.get(key) is not None), None)
    if role is None and kind.endswith(("_call", "_call_output", "reasoning")):  # OpenAI's Responses API
        return Utterance("tool", text_of(fields.get("output")))
    if role is None and role_of(kind) in ROLES:
        role = kind
    if role is None or fields.keys().isdisjoint((*_TEXT_KEYS, "tool_calls", "function_call")):
        return None
    content = next((fields[key] for key in _TEXT_KEYS if fields.get(key) is not None), None)
    if isinstance(content, dict) and role_of(str(role)) == "tool":
        content = json.dumps(content, default=str, ensure_ascii=False)
    return Utterance(cell_text(role, "role"), text_of(content))


def _decoded(value: Any) -> Any:
    """Return what a text spells out as JSON, which a tracer may have encoded twice. Other values stay as they are."""
    with suppress(ValueError, RecursionError):
        while isinstance(value, str) and value.lstrip().startswith(("[", "{", '"')):
            # Half a surrogate pair, where a tracer cut a text inside an emoji, could not be written.
            decoded = json.loads(value)
            value = json.loads(json.dumps(decoded, ensure_ascii=False).encode(errors="replace"))
    return list_in_cell(value, dict)
