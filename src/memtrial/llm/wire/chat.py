"""OpenAI's Chat Completions, which most providers speak."""

import json
from collections.abc import Sequence
from typing import Any

from memtrial.llm.messages import ABORTED, BREAKPOINT, Body, Reply, Request, ToolCall
from memtrial.llm.provider import CHAT
from memtrial.llm.wire.base import Response, WireFormat, arguments, billed, count, text

# What a provider wants back with a tool's result. DeepSeek and OpenRouter want the reasoning too.
_OF_A_TURN = ("content", "tool_calls", "reasoning_content", "reasoning_details")
_BAD_ENDINGS = (*ABORTED, "content_filter", "length")


class ChatCompletions(WireFormat):
    route = CHAT
    prompt_field = "messages"
    limit_fields = ("max_completion_tokens", "max_tokens")
    translated = True
    stream_end = "data: [DONE]\n\n"

    def write(self, request: Request, fields: Body, marks: Sequence[int]) -> Body:
        messages: list[Body] = []
        for message, parts in request.parts(marks):
            content: Any = [{"type": "text", "text": words} | (BREAKPOINT if mark else {}) for words, mark in parts]
            own = {"role": message.role, "content": content if parts[0][1] else parts[0][0]}
            messages += message.turn or [own | ({"tool_call_id": message.call_id} if message.call_id else {})]
        return fields | {"messages": messages}

    def completed(self, request: Body, tier: str | None) -> Body:
        added: Body = {"service_tier": tier} if tier else {}
        if request.get("stream"):  # a stream has no bill unless it is asked for
            added["stream_options"] = {**(request.get("stream_options") or {}), "include_usage": True}
        return request | added

    def _read(self, request: Body, body: Body) -> Response:
        message, usage = body["choices"][0]["message"], body.get("usage") or {}
        if isinstance(content := message.get("content"), list):
            content = "".join(part.get("text") or "" for part in content)
        endings = [_ending(choice) for choice in body["choices"]]
        prompt, completion = count(usage.get("prompt_tokens")), count(usage.get("completion_tokens"))
        if prompt and completion is not None:  # Gemini counts its thinking in the total only
            completion = max(completion, (count(usage.get("total_tokens")) or 0) - prompt)
        calls = tuple(map(_tool_call, message.get("tool_calls") or ()))
        turn = {"role": "assistant"} | {name: message[name] for name in _OF_A_TURN if message.get(name) is not None}
        reply = Reply(
            text(content) or "",
            next((ending for ending in endings if ending in _BAD_ENDINGS), endings[0]),
            text(body.get("model")),
            prompt,
            completion,
            backend=text(body.get("provider")),
            tool_calls=calls or None,
            turn=[turn] if calls else None,
        )
        # A model may well have nothing to add to a tool's result.
        silent = calls or message.get("function_call") or any(m.get("role") == "tool" for m in request["messages"][-1:])
        details = usage.get("prompt_tokens_details") or {}
        cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")  # the second is DeepSeek's name
        written = details.get("cache_write_tokens")
        return billed(body, reply, cached, written, null_content=content is None and not silent)

    def error_in(self, body: Body) -> Body | None:
        return body if body.get("error") or any(choice.get("error") for choice in body.get("choices") or ()) else None

    def json_format(self, request: Body) -> Body | None:
        wanted = request.get("response_format") or {}
        if not str(wanted.get("type")).startswith("json"):
            return None
        return (wanted.get("json_schema") or {}).get("schema") or {}

    def assemble(self, events: Sequence[Body]) -> Body:
        body: Body = {}
        message: Body = {"content": ""}
        choice: Body = {"message": message}
        calls: dict[object, Body] = {}
        for event in events:
            body |= {name: event[name] for name in ("model", "provider", "service_tier", "usage") if event.get(name)}
            for part in (part for part in event.get("choices") or () if not part.get("index")):
                delta = part.get("delta") or {}
                choice["finish_reason"] = part.get("finish_reason") or choice.get("finish_reason")
                for name in ("content", "refusal"):
                    message[name] = message.get(name, "") + (text(delta.get(name)) or "")
                for piece in delta.get("tool_calls") or ():
                    call = calls.setdefault(piece.get("index"), {"id": piece.get("id"), "function": {}})
                    for name in ("name", "arguments"):
                        more = text((piece.get("function") or {}).get(name)) or ""
                        call["function"][name] = call["function"].get(name, "") + more
        message["tool_calls"] = list(calls.values())
        return body | {"choices": [choice]}

    def ends(self, event: Body) -> bool:
        return any(choice.get("finish_reason") for choice in event.get("choices") or ())

    def as_event(self, body: Body) -> Body:
        choices = []
        for choice in body["choices"]:
            delta = choice.pop("message")
            for index, call in enumerate(delta.get("tool_calls") or ()):
                call.setdefault("index", index)
            choices.append({"index": 0, **choice, "delta": delta})
        return body | {"object": "chat.completion.chunk", "choices": choices}

    def frame(self, request: Body, event: Body) -> str:
        wanted = event.get("choices") or "error" in event or (request.get("stream_options") or {}).get("include_usage")
        return f"data: {json.dumps(self.for_client(request, event))}\n\n" if wanted else ""


def _ending(choice: Body) -> str | None:
    return "content_filter" if (choice.get("message") or {}).get("refusal") else text(choice.get("finish_reason"))


def _tool_call(call: Body) -> ToolCall:
    function = call.get("function") or {}
    return ToolCall(text(call.get("id")) or "", text(function.get("name")) or "", arguments(function.get("arguments")))
