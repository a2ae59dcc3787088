"""Rewrites a stand-in's chat completion as a reply of Messages or Responses, whole or streamed."""

import json


def message(number, completion):
    choice, usage = completion["choices"][0], completion["usage"]
    details = usage.get("prompt_tokens_details", {})
    read, written = details.get("cached_tokens", 0), details.get("cache_write_tokens", 0)
    text = choice["message"]["content"]
    blocks = [{"type": "text", "text": text}] if text else []
    for call in choice["message"].get("tool_calls", ()):
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    endings = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use", "content_filter": "refusal"}
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": completion["model"],
        "content": blocks,
        "stop_reason": endings[choice["finish_reason"]],
        "usage": {
            "input_tokens": usage["prompt_tokens"] - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "output_tokens": usage["completion_tokens"],
        },
    }


def message_events(whole):
    start = whole | {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": start}
    yield {"type": "ping"}
    for index, block in enumerate(whole["content"]):
        is_text = block["type"] == "text"
        empty = block | ({"text": ""} if is_text else {"input": {}})
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        kind, field = ("text_delta", "text") if is_text else ("input_json_delta", "partial_json")
        text = block["text"] if is_text else json.dumps(block["input"])
        for piece in (text[:2], text[2:]):
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, field: piece}}
        yield {"type": "content_block_stop", "index": index}
    usage = {"input_tokens": None, "output_tokens": whole["usage"]["output_tokens"]}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": usage}
    yield {"type": "message_stop"}


def response(number, completion):
    choice, usage = completion["choices"][0], completion["usage"]
    text, cut = choice["message"]["content"], choice["finish_reason"] == "length"
    output = [{"type": "reasoning", "id": f"rs_{number}", "summary": []}]
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        output.append(
            {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed", "content": content}
        )
    for call in choice["message"].get("tool_calls", ()):
        output.append({"type": "function_call", "id": f"fc_{call['id']}", "call_id": call["id"], **call["function"]})
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 0,
        "model": completion["model"],
        "status": "incomplete" if cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
        "error": None,
        "output": output,
        "usage": {
            "input_tokens": usage["prompt_tokens"],
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0}
            | usage.get("prompt_tokens_details", {}),
            "output_tokens": usage["completion_tokens"],
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage["prompt_tokens"] + usage["completion_tokens"],
        },
    }


def response_events(whole):
    yield {"type": "response.created", "response": whole | {"status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(whole["output"]):
        where = {"output_index": index}
        yield {
            "type": "response.output_item.added",
            "item": item | ({"content": []} if "content" in item else {}),
            **where,
        }
        for part in item.get("content", ()):
            within = where | {"item_id": item["id"], "content_index": 0}
            yield {"type": "response.content_part.added", "part": part | {"text": ""}, **within}
            yield {"type": "response.output_text.delta", "delta": part["text"], "logprobs": [], **within}
        yield {"type": "response.output_item.done", "item": item, **where}
    yield {"type": f"response.{whole['status']}", "response": whole}


def rewritten(call, completion):
    """Return the body and its content type."""
    whole_of, events_of = {"messages": (message, message_events), "responses": (response, response_events)}[call.route]
    whole = whole_of(call.number, completion)
    if "reasoning.encrypted_content" in call.body.get("include", ()):
        whole["output"][0]["encrypted_content"] = f"sealed-{call.number}"
    if not call.body.get("stream"):
        return whole, "application/json"
    events = (event | {"sequence_number": n} for n, event in enumerate(events_of(whole)))
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode(), "text/event-stream"
