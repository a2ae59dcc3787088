"""Which replies a system must not be given. It would lose what they should have held, and say nothing."""

import json
import re

from memtrial.llm.call import Call
from memtrial.llm.dialect import FORMAT
from memtrial.llm.messages import Body, Raw, Reply

_A_FEW_WORDS = 16  # tokens; a request with such a limit wants only the start of a reply, such as a rating
_FENCE = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.S | re.I)
EXPLANATIONS = {
    "aborted": "the server broke off its reply",
    "filtered": "the provider filtered the reply",
    "cut_off": "the reply was cut off; raise the limit on tokens in the system's request, or the server's window",
    "unreadable": "the reply is not the JSON that its request demanded; can the model write JSON?",
    "empty": "the reply is empty, though its request demanded JSON",
}


def undamaged(call: Call, reply: Reply) -> Reply | None:
    """Return the reply if it is whole. A plain answer that reaches its limit passes, to be scored and counted."""
    wire = call.endpoint.wire
    schema = wire.json_format(call.fields)
    if reply.aborted or reply.finish_reason == "content_filter":
        return None
    if reply.finish_reason == "length":
        extracting = call.origin is not None and call.origin.phase == "ingest"
        chosen = 0 < (wire.output_limit(call.fields) or 0) <= _A_FEW_WORDS
        if schema is not None or reply.tool_calls or ((extracting or not reply.visible_text) and not chosen):
            return None
    return reply if schema is None or reply.tool_calls or _json_in(reply, schema) else None


def as_demanded(reply: Reply, raw: Raw) -> Raw:
    """Return the response with bare JSON, where the provider was asked for that only in words."""
    if FORMAT not in (reply.sent or {}) or raw.events or not (text := _json_in(reply, {})):
        return raw
    first, *others = raw.response["choices"]
    choice = first | {"message": first["message"] | {"content": text}}
    return raw._replace(response=raw.response | {"choices": [choice, *others]})


def _json_in(reply: Reply, schema: Body) -> str | None:
    """Return the reply's JSON, if it has the fields that the schema requires. Most systems take it in a code block."""
    for text in (reply.text, reply.visible_text, *_FENCE.findall(reply.visible_text)):
        try:
            value = json.loads(text, strict=False)
            if isinstance(value, dict | list) and all(name in value for name in schema.get("required") or ()):
                return str(text)
        except (ValueError, RecursionError):
            continue
    return None
