"""What a provider's response says, read with no trust in its types."""

import math
from dataclasses import dataclass, replace
from typing import Any

from memtrial.llm.messages import Reply


@dataclass(frozen=True, slots=True)
class Response:
    reply: Reply
    null_content: bool
    cached_tokens: int
    dollars: float | None  # where the provider states the cost


def read_bill(body: dict[str, Any]) -> Response:
    """The model and the usage, which embeddings and the last chunk of a stream also have."""
    usage = body.get("usage") or {}
    tokens = _count(usage.get("prompt_tokens")), _count(usage.get("completion_tokens"))
    cached = _count((usage.get("prompt_tokens_details") or {}).get("cached_tokens"))
    return Response(Reply("", None, _text(body.get("model")), *tokens), False, cached or 0, _amount(usage.get("cost")))


def read_completion(body: dict[str, Any]) -> Response:
    choice, bill = body["choices"][0], read_bill(body)
    content = choice["message"].get("content")
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content)
    reason = "content_filter" if choice["message"].get("refusal") else _text(choice.get("finish_reason"))
    reply = replace(bill.reply, text=_text(content) or "", finish_reason=reason)
    calls_a_tool = choice["message"].get("tool_calls") or choice["message"].get("function_call")
    return Response(reply, content is None and not calls_a_tool, bill.cached_tokens, bill.dollars)


def _text(value: object) -> str | None:
    # JSON can carry half a surrogate pair, which no UTF-8 file can.
    return value.encode(errors="replace").decode() if isinstance(value, str) else None


def _amount(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < math.inf else None


def _count(value: object) -> int | None:
    return None if (amount := _amount(value)) is None else int(amount)
