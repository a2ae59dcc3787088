"""What differs from one route to the next: where the prompt, the usage, the end of a stream and an error are."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from memtrial.llm.faults import not_understood
from memtrial.llm.messages import Body, Reply, Request
from memtrial.llm.prices import Tokens

_TEXT_FIELDS = ("system", "instructions", "messages", "input", "content", "text", "output")


@dataclass(frozen=True, slots=True)
class Response:
    """A reply, and its bill."""

    reply: Reply
    tokens: Tokens
    tier: str | None = None  # that served it
    dollars: float | None = None  # the whole charge, where the provider states it
    fee: float = 0.0  # of a reseller that does not state the rest
    null_content: bool = False


class WireFormat(ABC):
    """Responses are read with no trust in their types."""

    route: ClassVar[str]
    prompt_field: ClassVar[str]
    limit_fields: ClassVar[tuple[str, ...]] = ()  # of the reply's tokens
    text_type: ClassVar[str] = "text"  # of a part of a message
    generates: ClassVar[bool] = True
    translated: ClassVar[bool] = False  # whether others' requests are rewritten in the model's dialect
    passed_headers: ClassVar[tuple[str, ...]] = ()  # of a client's
    stream_end: ClassVar[str] = ""

    def read(self, request: Body, body: Body, events: Sequence[Body] = ()) -> Response:
        """Read a response, or the events of a stream. Raises CallError for anything else."""
        try:
            return self._read(request, self.assemble(events) if events else body)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise not_understood() from None

    @abstractmethod
    def _read(self, request: Body, body: Body) -> Response: ...

    def write(self, request: Request, fields: Body, marks: Sequence[int]) -> Body:
        """Return the body of our own request. `fields` are named as in Chat Completions; see `Request.parts`."""
        raise NotImplementedError

    def completed(self, request: Body, tier: str | None) -> Body:
        """Return someone else's request with the fields that its bill needs."""
        return request

    def for_client(self, request: Body, body: Body) -> Body:
        """Return a response as the client that asked for it expects it."""
        return body if body.get("model") else body | {"model": request["model"]}

    def error_in(self, body: Body) -> Body | None:
        """Return the part of a response or event that reports an error, though the status was 200."""
        return body if body.get("error") or body.get("type") == "error" else None

    def json_format(self, request: Body) -> Body | None:
        """Return the JSON schema that the reply must follow: empty for any JSON, and None for free text."""
        return None

    def output_limit(self, request: Body) -> int | None:
        return next(filter(None, map(request.get, self.limit_fields)), None)

    def padded(self, request: Body, text: str) -> Body:
        """Return the request with more text at the end of its prompt."""

        def longer(content: Any) -> Any:
            if isinstance(content, list):
                return [*content, {"type": self.text_type, "text": text}]
            return f"{content or ''}{text}"

        if not isinstance(prompt := request.get(self.prompt_field), list):
            return request | {self.prompt_field: longer(prompt)}
        *earlier, last = prompt
        field = "output" if "output" in last else "content"
        return request | {self.prompt_field: [*earlier, last | {field: longer(last.get(field))}]}

    def assemble(self, events: Sequence[Body]) -> Body:
        """Return the response that a whole stream amounts to."""
        raise not_understood()

    def ends(self, event: Body) -> bool:
        """Return whether a stream that has had this event is whole."""
        return False

    def as_event(self, body: Body) -> Body:
        """Return an event for a whole response, with which some servers answer a request for a stream."""
        raise not_understood()

    def frame(self, request: Body, event: Body) -> str:
        """Return an event as the client that asked for it expects it."""
        return f"event: {event.get('type')}\ndata: {json.dumps(event)}\n\n"


def prompt_characters(value: Any) -> int:
    """Count the text of a request in any format, without its tools, images and JSON."""
    if isinstance(value, dict):
        return sum(prompt_characters(value[name]) for name in _TEXT_FIELDS if name in value)
    return (
        sum(map(prompt_characters, value)) if isinstance(value, list) else len(value) if isinstance(value, str) else 0
    )


def billed(body: Body, reply: Reply, cached: object, written: object, *, null_content: bool = False) -> Response:
    """Return the response of a reply whose prompt had so many tokens read from the prefix cache, and written to it."""
    usage, prompt = body.get("usage") or {}, reply.prompt_tokens or 0
    read = min(count(cached) or 0, prompt)
    tokens = Tokens(prompt, reply.completion_tokens or 0, read, min(count(written) or 0, prompt - read))
    # A gateway that knows no price states a cost of 0.
    dollars, fee = amount(usage.get("cost")) or None, 0.0
    if usage.get("is_byok"):  # with the user's own key, OpenRouter's `cost` is only its fee
        upstream, fee = amount((usage.get("cost_details") or {}).get("upstream_inference_cost")), dollars or 0.0
        dollars = upstream + fee if upstream else None
    return Response(reply, tokens, text(body.get("service_tier")), dollars, fee, null_content)


def text(value: object) -> str | None:
    # JSON can carry half a surrogate pair, which no UTF-8 file can.
    return value.encode(errors="replace").decode() if isinstance(value, str) else None


def amount(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < math.inf else None


def count(value: object) -> int | None:
    return None if (number := amount(value)) is None else int(number)


def arguments(value: object) -> str:
    """Return a tool call's arguments as JSON text, which some servers have parsed already."""
    return text(value) or "" if isinstance(value, str) else json.dumps(value or {})
