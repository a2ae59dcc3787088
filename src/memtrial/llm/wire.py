"""One HTTP exchange on someone else's behalf: JSON goes out as it is, and comes back whole or as events."""

import json
import urllib.request
from collections.abc import AsyncGenerator, Mapping
from typing import Any

import aiohttp

from memtrial.errors import UsageError
from memtrial.llm.dialect import Body, Dialect
from memtrial.llm.faults import CallError, Remedy, broken_connection, classify, meant_status, timed_out, without_key
from memtrial.llm.limits import CONNECT_SECONDS
from memtrial.llm.money import Usage
from memtrial.llm.provider import Provider

_LONGEST_EVENT = 2**24


class Wire:
    def __init__(self, provider: Provider, dialect: Dialect, usage: Usage) -> None:
        self._provider, self._dialect, self._usage = provider, dialect, usage
        # Its own limit would be a second one, beside the caller's.
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=5),
            cookie_jar=aiohttp.DummyCookieJar(),
            read_bufsize=_LONGEST_EVENT,
        )
        proxies = {} if urllib.request.proxy_bypass(provider.host) else urllib.request.getproxies()
        self._proxy = proxies.get(provider.base_url.partition(":")[0])

    async def exchange(self, route: str, body: Body, seconds: float) -> AsyncGenerator[Body, None]:
        """The response, or each event of a stream. `seconds` limits every silence. Raises CallError."""
        try:
            async with await self._accepted(route, body, seconds) as response:
                if response.content_type != "text/event-stream":
                    yield self._parse(await response.read(), body)
                    return
                ended = False
                async for line in response.content:
                    if not line.startswith(b"data:"):
                        continue
                    if line[5:].strip() == b"[DONE]":
                        ended = True
                    else:
                        event = self._parse(line[5:], body)
                        ended |= any(choice.get("finish_reason") for choice in event.get("choices") or ())
                        yield event
                if not ended:
                    raise aiohttp.ClientPayloadError
        except aiohttp.SocketTimeoutError:
            raise timed_out(seconds) from None
        except aiohttp.ClientError as error:
            raise broken_connection(error, self._provider.base_url) from None

    async def close(self) -> None:
        await self._http.close()

    async def _accepted(self, route: str, body: Body, seconds: float) -> aiohttp.ClientResponse:
        try:
            key = self._provider.key()
        except UsageError as error:
            raise CallError(Remedy.STOP, "bad_key", str(error).removesuffix(".")) from None
        while True:
            response = await self._http.post(
                f"{self._provider.base_url}/{route}",
                json=(sent := self._dialect.translate(body)),
                headers={"authorization": f"Bearer {key or 'none'}"},
                timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=seconds),
                allow_redirects=False,  # one could carry the prompt to an address that the user did not choose
                proxy=self._proxy,
            )
            if response.status == 200:
                return response
            async with response:
                raw = await response.read()
            said = _complaint(raw.decode(errors="replace"))
            # Not the whole body, which may quote the model's own words.
            words = str([said.get(part) for part in ("param", "message", "detail")] if isinstance(said, dict) else said)
            if response.status not in (400, 422) or not (field := self._dialect.learn(sent, words)):
                raise self._refusal(response.status, raw, response.headers, body)
            self._usage.faults[f"refused_{field}"] += 1

    def _parse(self, raw: bytes, request: Body) -> Body:
        try:
            body: Body = json.loads(raw)
            if not body.get("error") and not any(choice.get("error") for choice in body.get("choices") or ()):
                return body
        except (ValueError, TypeError, AttributeError):
            raise not_understood() from None
        raise self._refusal(200, raw, {}, request)

    def _refusal(self, status: int, raw: bytes, headers: Mapping[str, str], request: Body) -> CallError:
        text = without_key(raw.decode(errors="replace"), self._provider.key())
        said = _complaint(text)
        parameters: Body = {name: request[name] for name in ("model", "temperature") if name in request}
        error = classify(status, said, headers, parameters, "model")
        if status == 200 or status >= 400:
            error.response = meant_status(status, said), text.encode()
        return error


def _complaint(text: str) -> Any:
    try:
        body = json.loads(text)
        return body.get("error") or next((c["error"] for c in body.get("choices") or () if c.get("error")), body)
    except (ValueError, TypeError, AttributeError):
        return text


def not_understood() -> CallError:
    message = "the response is not in OpenAI's format; is the provider's base_url right?"
    return CallError(Remedy.RETRY, "provider_error", message, maybe_billed=True)
