"""Who may spend the user's keys, and what a request must look like."""

import hmac
import ipaddress
import json
from functools import lru_cache
from typing import Any, Literal
from urllib.parse import urlsplit

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from memtrial.errors import describe
from memtrial.llm.provider import CHAT, EMBEDDINGS, MESSAGES, RESPONSES
from memtrial.router.errors import Refusal


class _Request(BaseModel, strict=True):
    """Only the fields that the router reads. The rest are for the upstream to judge."""

    model: str = Field(min_length=1, max_length=300)
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    max_tokens: int | None = Field(None, ge=1, le=10**9)
    max_completion_tokens: int | None = Field(None, ge=1, le=10**9)
    service_tier: str | None = None
    n: int | None = Field(None, ge=1, le=128)


class _Format(BaseModel, strict=True):
    json_schema: "_Format | None" = None
    schema_: dict[str, Any] | None = Field(None, alias="schema")


class _Output(BaseModel, strict=True):
    format: _Format | None = None


class _Chat(_Request):
    messages: list[dict[str, Any]] = Field(min_length=1)
    response_format: _Format | None = None
    output_config: _Output | None = None


class _Embeddings(_Request):
    input: Any


class _Responses(_Request):
    input: str | list[dict[str, Any]] | None = None
    max_output_tokens: int | None = Field(None, ge=1, le=10**9)
    previous_response_id: str | None = None
    text: _Output | None = None
    # With either, the bill or the prompt would be in a later request or on the server, where nothing counts it.
    background: Literal[False] | None = None
    conversation: None = None


_SHAPES: dict[str, type[_Request]] = {CHAT: _Chat, MESSAGES: _Chat, EMBEDDINGS: _Embeddings, RESPONSES: _Responses}


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def admit(request: web.Request, token: str | None) -> None:
    # Any page can send a request to loopback; and one whose name was pointed at loopback can read the reply.
    if "origin" in request.headers or request.headers.get("sec-fetch-site", "none") != "none":
        raise Refusal(403, "web_page", "The router takes no requests from web pages.")
    if token:
        given = request.headers.get("authorization", "").removeprefix("Bearer "), request.headers.get("x-api-key", "")
        if not any(hmac.compare_digest(key.encode(errors="replace"), token.encode()) for key in given):
            raise Refusal(401, "invalid_api_key", "Give the router's MEMTRIAL_ROUTER_TOKEN as the API key.")
    elif not is_loopback(_host_name(request)):
        raise Refusal(403, "wrong_host", "Address the router as 127.0.0.1 or localhost, or give it a token.")


async def read_body(request: web.Request, route: str) -> tuple[dict[str, Any], int]:
    """Return the body, and its size in bytes."""
    limit = request.client_max_size
    try:
        if (request.content_length or 0) > limit:
            raise web.HTTPRequestEntityTooLarge(limit, request.content_length or 0)
        body: dict[str, Any] = json.loads(raw := await request.read())
        _SHAPES[route].model_validate(body)
    except web.HTTPRequestEntityTooLarge:
        raise Refusal(413, "too_large", f"The body is over the router's limit of {limit:,} bytes.") from None
    except ConnectionError:
        raise Refusal(400, "invalid_request", "The client left before the whole body came.") from None
    except ValidationError as error:
        raise Refusal(400, "invalid_request", f"The request is malformed. {describe(error)}.") from None
    except (ValueError, RecursionError):
        raise Refusal(400, "invalid_request", "The body is not JSON.") from None
    return body, len(raw)


def _host_name(request: web.Request) -> str:
    try:
        return urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""
