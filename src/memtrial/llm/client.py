"""One HTTP call through the openai SDK, with no retry and no cache."""

import asyncio
import json
from typing import Any

import aiohttp
import openai

from memtrial.llm.endpoint import Endpoint
from memtrial.llm.faults import CallError, Remedy, broken_connection, classify, timed_out, without_key
from memtrial.llm.limits import CONNECT_SECONDS
from memtrial.llm.messages import Request
from memtrial.llm.responses import Response, read_completion

_OPENAI_HOST = "api.openai.com"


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
            timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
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
            raise timed_out(seconds) from None
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.body, error.response.headers) from None
        except (openai.APIError, aiohttp.ClientError) as error:
            raise broken_connection(error, self._endpoint.provider.base_url) from None
        return self._parse(raw)

    async def close(self) -> None:
        await self._sdk.close()

    def _parse(self, raw: bytes) -> Response:
        try:
            body = json.loads(raw)
            if error := body.get("error") or body["choices"][0].get("error"):
                raise self._refusal(200, error, {})
            return read_completion(body)
        except (ValueError, LookupError, TypeError, AttributeError):
            message = "the response is not a chat completion; is provider.base_url right?"
            raise CallError(Remedy.RETRY, "provider_error", message, maybe_billed=True) from None

    def _refusal(self, http_status: int, error: object, headers: Any) -> CallError:
        error = json.loads(without_key(json.dumps(error), self._key))
        return classify(http_status, error, headers, self._endpoint.parameters, self._endpoint.group)
