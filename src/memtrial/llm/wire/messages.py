"""Anthropic's Messages, the only one of its routes that has a prefix cache."""

from collections.abc import Sequence

from memtrial.llm.messages import CACHE_OPTIONS, Body, Reply, Request, ToolCall
from memtrial.llm.provider import MESSAGES
from memtrial.llm.wire.base import Response, WireFormat, arguments, billed, count, text

# The route demands a limit. Every current model takes this one.
DEFAULT_LIMIT = 16_384
_MARK = {"cache_control": {"type": "ephemeral"}}
_ENDINGS = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
    "tool_use": "tool_calls",
}


class Messages(WireFormat):
    route = MESSAGES
    prompt_field = "messages"
    limit_fields = ("max_tokens",)
    passed_headers = ("anthropic-version", "anthropic-beta")

    def write(self, request: Request, fields: Body, marks: Sequence[int]) -> Body:
        system: list[Body] = []
        messages: list[Body] = []
        for message, parts in request.parts(marks):
            # It refuses a block with no text.
            blocks = [
                {"type": "text", "text": words} | (_MARK if mark else {}) for words, mark in parts if words.strip()
            ]
            if message.call_id:
                result = {"type": "tool_result", "tool_use_id": message.call_id, "content": "".join(message.pieces)}
                blocks = [result | (_MARK if parts[0][1] else {})]
            role = "assistant" if message.role == "assistant" else "user"
            if message.role == "system":
                system += blocks
            elif messages and messages[-1]["role"] == role:  # the results of one turn's calls are one message
                messages[-1]["content"] += message.turn or blocks
            else:
                messages.append({"role": role, "content": list(message.turn or blocks)})
        body = fields | {"messages": messages} | ({"system": system} if system else {})
        body.pop(CACHE_OPTIONS, None)
        body["max_tokens"] = body.pop("max_completion_tokens", None) or body.get("max_tokens") or DEFAULT_LIMIT
        if effort := body.pop("reasoning_effort", None):
            body |= {"thinking": {"type": "disabled"}} if effort == "none" else {"output_config": {"effort": effort}}
        if "tools" in body:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in request.tools
            ]
        if "tool_choice" in body:
            body["tool_choice"] = {"type": body["tool_choice"]}
        return body

    def _read(self, request: Body, body: Body) -> Response:
        blocks, usage = body["content"], body.get("usage") or {}
        calls = tuple(
            ToolCall(text(block.get("id")) or "", text(block.get("name")) or "", arguments(block.get("input")))
            for block in blocks
            if block.get("type") == "tool_use"
        )
        # Here `input_tokens` leaves out what the prefix cache read and wrote.
        fresh, cached, written = (
            count(usage.get(f"{kind}input_tokens")) for kind in ("", "cache_read_", "cache_creation_")
        )
        reply = Reply(
            "".join(text(block.get("text")) or "" for block in blocks),
            _ENDINGS.get(body.get("stop_reason") or "", "stop"),
            text(body.get("model")),
            None if fresh is None else fresh + (cached or 0) + (written or 0),
            count(usage.get("output_tokens")),
            tool_calls=calls or None,
            turn=blocks if calls else None,
        )
        return billed(body, reply, cached, written)

    def json_format(self, request: Body) -> Body | None:
        wanted = (request.get("output_config") or {}).get("format")
        return wanted.get("schema") or {} if wanted else None

    def assemble(self, events: Sequence[Body]) -> Body:
        body: Body = {}
        blocks: dict[int, Body] = {}
        for event in events:
            kind, delta = event.get("type"), event.get("delta") or {}
            if kind == "message_start":
                body = dict(event["message"])
            elif kind == "content_block_start":
                blocks[event["index"]] = event["content_block"] | {"input": ""}
            elif kind == "content_block_delta":
                block = blocks[event["index"]]
                block["text"] = block.get("text", "") + delta.get("text", "")
                block["input"] += delta.get("partial_json", "")
            elif kind == "message_delta":  # its counts are totals, and some are null
                counts = {name: value for name, value in (event.get("usage") or {}).items() if value is not None}
                body |= delta | {"usage": (body.get("usage") or {}) | counts}
        return body | {"content": list(blocks.values())}

    def ends(self, event: Body) -> bool:
        return event.get("type") == "message_stop"
