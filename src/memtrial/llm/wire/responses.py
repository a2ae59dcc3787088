"""OpenAI's Responses, which current models need in order to call tools while they reason."""

from collections.abc import Sequence
from typing import Any

from memtrial.llm.messages import BREAKPOINT, Body, Reply, Request, ToolCall
from memtrial.llm.provider import RESPONSES
from memtrial.llm.wire.base import Response, WireFormat, arguments, billed, count, text

_ENDINGS = {"max_output_tokens": "length", "content_filter": "content_filter"}  # of an incomplete response
_LAST_EVENTS = ("response.completed", "response.incomplete")


class Responses(WireFormat):
    route = RESPONSES
    prompt_field = "input"
    limit_fields = ("max_output_tokens",)
    text_type = "input_text"

    def write(self, request: Request, fields: Body, marks: Sequence[int]) -> Body:
        items: list[Body] = []
        for message, parts in request.parts(marks):
            content: Any = [
                {"type": "input_text", "text": words} | (BREAKPOINT if mark else {}) for words, mark in parts
            ]
            content = content if parts[0][1] and message.role != "assistant" else "".join(words for words, _ in parts)
            result = {"type": "function_call_output", "call_id": message.call_id, "output": content}
            items += message.turn or [result if message.call_id else {"role": message.role, "content": content}]
        # Nothing stays on the server, so a replayed step can be followed by a new one at any later time.
        body = {"store": False, "include": ["reasoning.encrypted_content"], **fields, "input": items}
        for name in ("max_tokens", "max_completion_tokens"):
            if name in body:
                body["max_output_tokens"] = body.pop(name)
        if effort := body.pop("reasoning_effort", None):
            body["reasoning"] = {"effort": effort}
        if "tools" in body:  # strict, the default here, refuses most schemas
            body["tools"] = [{"type": "function", **tool["function"], "strict": False} for tool in body["tools"]]
        return body

    def completed(self, request: Body, tier: str | None) -> Body:
        return request | {"service_tier": tier} if tier else request

    def _read(self, request: Body, body: Body) -> Response:
        output, usage = body["output"], body.get("usage") or {}
        parts = [part for item in output if item.get("type") == "message" for part in item["content"]]
        calls = tuple(
            ToolCall(text(item.get("call_id")) or "", text(item.get("name")) or "", arguments(item.get("arguments")))
            for item in output
            if item.get("type") == "function_call"
        )
        ending = "tool_calls" if calls else "stop"
        if any(part.get("type") == "refusal" for part in parts):
            ending = "content_filter"
        elif body.get("status") not in (None, "completed"):
            ending = _ENDINGS.get((body.get("incomplete_details") or {}).get("reason", ""), "aborted")
        reply = Reply(
            "".join(text(part.get("text")) or "" for part in parts),
            ending,
            text(body.get("model")),
            count(usage.get("input_tokens")),
            count(usage.get("output_tokens")),
            tool_calls=calls or None,
            turn=standalone(output) if calls else None,
        )
        details = usage.get("input_tokens_details") or {}
        return billed(body, reply, details.get("cached_tokens"), details.get("cache_write_tokens"))

    def error_in(self, body: Body) -> Body | None:
        return body["response"] if body.get("type") == "response.failed" else super().error_in(body)

    def json_format(self, request: Body) -> Body | None:
        wanted = (request.get("text") or {}).get("format") or {}
        return wanted.get("schema") or {} if str(wanted.get("type")).startswith("json") else None

    def assemble(self, events: Sequence[Body]) -> Body:
        return dict([event for event in events if self.ends(event)][-1]["response"])

    def ends(self, event: Body) -> bool:
        return event.get("type") in _LAST_EVENTS

    def as_event(self, body: Body) -> Body:
        return {"type": _LAST_EVENTS[body.get("status") == "incomplete"], "sequence_number": 0, "response": body}


def standalone(output: Sequence[Body]) -> list[Body]:
    """Return a response's items as input that needs no state on the server.

    An id makes the server look the item up. Reasoning that is not in its item cannot be given back.
    """
    return [
        item if item.get("type") == "reasoning" else {name: value for name, value in item.items() if name != "id"}
        for item in output
        if item.get("type") != "reasoning" or item.get("encrypted_content") or item.get("content")
    ]
