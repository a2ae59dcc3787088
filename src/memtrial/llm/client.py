"""One HTTP call through the openai SDK, with no retry and no cache."""

import asyncio
import json
import math
from dataclasses import dataclass
from typing import Any

import aiohttp
import openai

from memtrial.llm.endpoint import Endpoint
from memtrial.llm.faults import CallError, Remedy, classify
from memtrial.llm.messages import Reply, Request

_CONNECT_SECONDS = 20
_OPENAI_HOST = "api.openai.com"


@dataclass(frozen=True, slots=True)
class Response:
    reply: Reply
    null_content: bool
    cached_tokens: int
    dollars: float | None  # where the provider states the cost


class _Sdk(openai.AsyncOpenAI):
    def platform_headers(self) -> dict[str, str]:
        """None: they describe the user's machine, and each costs time on every call."""
        return {}


class Client:
    def __init__(self, endpoint: Endpoint, connections: int) -> None:
        self._endpoint = endpoint
        self._key = endpoint.provider.key()
        self._at_openai = endpoint.provider.host == _OPENAI_HOST
        limits = type(openai.DEFAULT_CONNECTION_LIMITS)(max_connections=connections, keepalive_expiry=5)
        self._url = f"{endpoint.provider.base_url}/chat/completions"
        self._sdk = _Sdk(
            api_key=self._key or "none",  # never None, for which the SDK would send OPENAI_API_KEY
            base_url=endpoint.provider.base_url,
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            # A redirect could carry the prompt to an address that the user did not choose.
            http_client=openai.DefaultAioHttpClient(limits=limits, follow_redirects=False),
        )
        if endpoint.provider.name != "openai":
            self._sdk.organization = self._sdk.project = None

    async def send(self, request: Request, prefix: str | None, seconds: float) -> Response:
        parameters = self._endpoint.parameters
        if prefix and self._at_openai:  # steers a prefix to the machine that has it; others may refuse it
            parameters = {**parameters, "prompt_cache_key": prefix}
        try:
            async with asyncio.timeout(seconds):
                # `post` skips the SDK's typed walk of each request and reply, a third of a run's CPU.
                raw = await self._sdk.post(self._url, content=request.body(parameters), cast_to=bytes)
        except TimeoutError:
            message = f"no reply in {seconds:.0f} s (provider.timeout sets the wait)"
            raise CallError(Remedy.RETRY, "timeout", message, maybe_billed=True) from None
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.body, error.response.headers) from None
        except (openai.APIError, aiohttp.ClientError) as error:
            raise self._broken_connection(error) from None
        return self._parse(raw)

    async def close(self) -> None:
        await self._sdk.close()

    def _parse(self, raw: bytes) -> Response:
        try:
            body = json.loads(raw)
            if error := body.get("error") or body["choices"][0].get("error"):
                raise self._refusal(200, error, {})
            choice, usage = body["choices"][0], body.get("usage") or {}
            content = choice["message"].get("content")
            if isinstance(content, list):
                content = "".join(part.get("text") or "" for part in content)
            reply = Reply(
                text=_text(content) or "",
                finish_reason="content_filter"
                if choice["message"].get("refusal")
                else _text(choice.get("finish_reason")),
                model=_text(body.get("model")),
                prompt_tokens=_count(usage.get("prompt_tokens")),
                completion_tokens=_count(usage.get("completion_tokens")),
            )
            cached = _count((usage.get("prompt_tokens_details") or {}).get("cached_tokens"))
            return Response(reply, content is None, cached or 0, _amount(usage.get("cost")))
        except (ValueError, LookupError, TypeError, AttributeError):
            message = "the response is not a chat completion; is provider.base_url right?"
            raise CallError(Remedy.RETRY, "provider_error", message, maybe_billed=True) from None

    def _refusal(self, http_status: int, error: object, headers: Any) -> CallError:
        if self._key and len(self._key) >= 6:  # providers quote a bad key back; a shorter one is no secret
            error = json.loads(json.dumps(error).replace(json.dumps(self._key)[1:-1], "[key]"))
        return classify(http_status, error, headers, self._endpoint.parameters, self._endpoint.group)

    def _broken_connection(self, error: BaseException) -> CallError:
        while error.__cause__ and not isinstance(error, aiohttp.ClientError):
            error = error.__cause__
        where = f"{self._endpoint.provider.base_url} ({type(error).__name__})"
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return CallError(Remedy.RETRY, "unreachable", f"cannot connect to {where}")
        return CallError(Remedy.RETRY, "dropped", f"lost the connection to {where}", maybe_billed=True)


def _text(value: object) -> str | None:
    # JSON can carry half a surrogate pair, which no UTF-8 file can.
    return value.encode(errors="replace").decode() if isinstance(value, str) else None


def _amount(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < math.inf else None


def _count(value: object) -> int | None:
    return None if (amount := _amount(value)) is None else int(amount)
