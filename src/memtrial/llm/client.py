"""One HTTP exchange with a provider. It has no retry and no cache.

It uses aiohttp itself. The openai SDK's client adds a quarter to the router's time for a call, and takes half a second
to import.
"""

import asyncio
import json
import ssl
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from memtrial import __version__
from memtrial.errors import UsageError
from memtrial.llm.call import Call
from memtrial.llm.dialect import Dialect
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.faults import CallError, Complaint, Remedy, broken_connection, classify, not_understood, timed_out
from memtrial.llm.messages import Body, Raw
from memtrial.llm.money import Usage
from memtrial.llm.provider import Provider

_CONNECT_SECONDS = 20
_HEADERS = {"content-type": "application/json", "accept-encoding": "gzip", "user-agent": f"memtrial/{__version__}"}


class Client:
    """Sends each request in its model's dialect. Every failure is a CallError."""

    def __init__(self, provider: Provider, dialect: Dialect, usage: Usage) -> None:
        self._provider, self._dialect, self._usage = provider, dialect, usage
        # A limit on connections would be a second one, beside the caller's.
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=5, ssl=_trust(provider.base_url))
        self._http = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar(), proxy=_proxy(provider.base_url)
        )
        self._headers: dict[str, dict[str, str]] = {}  # by route

    async def send(self, call: Call, seconds: float) -> tuple[Raw, Body, Body]:
        """Return the response, and the fields and the body that were sent. In a stream, `seconds` limits a silence."""
        streamed = call.endpoint.wire.generates and call.fields.get("stream")
        events: list[Body] = []
        with self._explained(call, events, seconds):
            async with asyncio.timeout(None if streamed else seconds):
                response, sent, body = await self._accepted(call, seconds if streamed else None)
                async with response:
                    if streamed:
                        await self._read_events(call, response, events)
                        return Raw({}, events, call.at_once), sent, body
                    return Raw(self._parse(call.endpoint, await response.read()), (), call.at_once), sent, body

    async def close(self) -> None:
        await self._http.close()

    async def _accepted(self, call: Call, silence: float | None) -> tuple[aiohttp.ClientResponse, Body, Body]:
        """Send the request until the model takes it, or refuses what cannot be put another way."""
        endpoint = call.endpoint
        limits = aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS, sock_read=silence)
        url, headers = f"{self._provider.base_url}/{endpoint.route}", {**self._signed(endpoint.route), **call.headers}
        while True:
            sent = self._dialect.translate(call.fields) if call.translated else call.fields
            content = json.dumps(body := call.write(sent)).encode()
            # A redirect could carry the prompt to an address that the user did not choose.
            response = await self._http.post(url, data=content, headers=headers, timeout=limits, allow_redirects=False)
            if response.status == 200:
                return response, sent, body
            async with response:
                complaint = self._complaint(response.status, await response.read(), response.headers)
            refused = call.translated and complaint.status in (400, 422)
            if not refused or not (field := self._dialect.learn(call.fields, sent, complaint.clues)):
                raise classify(complaint, endpoint)
            self._usage.faults[f"refused_{field}"] += 1

    async def _read_events(self, call: Call, response: aiohttp.ClientResponse, events: list[Body]) -> None:
        from openai._streaming import SSEDecoder  # the SDK's streams need its own client, but their decoder does not

        wire, ended = call.endpoint.wire, False

        async def take(event: Body) -> None:
            events.append(event)
            if call.emit:
                await call.emit(event)

        if response.content_type != "text/event-stream":
            wire.read(call.fields, whole := self._parse(call.endpoint, await response.read()))
            await take(wire.as_event(whole))
            return
        try:
            async for message in SSEDecoder().aiter_bytes(response.content.iter_any()):
                if message.data.startswith("[DONE]"):
                    ended = True
                elif message.data:
                    await take(event := self._parse(call.endpoint, message.data.encode()))
                    ended |= wire.ends(event)
            if not ended:
                raise aiohttp.ClientPayloadError
        except UnicodeDecodeError:
            raise not_understood() from None

    def _signed(self, route: str) -> dict[str, str]:
        if route not in self._headers:
            try:
                self._headers[route] = _HEADERS | self._provider.request_headers(route)
            except UsageError as error:
                raise CallError(Remedy.STOP, "bad_key", str(error).removesuffix(".")) from None
        return self._headers[route]

    def _parse(self, endpoint: Endpoint, raw: bytes) -> Body:
        try:
            body: Body = json.loads(raw)
            if not (failure := endpoint.wire.error_in(body)):
                return body
        except (ValueError, LookupError, TypeError, AttributeError):
            raise not_understood() from None
        raise classify(self._complaint(200, json.dumps(failure).encode(), {}), endpoint)

    def _complaint(self, status: int, raw: bytes, headers: Mapping[str, Any]) -> Complaint:
        return Complaint.read(status, self._provider.redact(raw.decode(errors="replace")), headers)

    @contextmanager
    def _explained(self, call: Call, events: list[Body], seconds: float) -> Iterator[None]:
        try:
            yield
        except (TimeoutError, aiohttp.ClientError, CallError) as cause:
            if isinstance(cause, CallError):
                error = cause
            elif isinstance(cause, TimeoutError) and not isinstance(cause, aiohttp.ConnectionTimeoutError):
                error = timed_out(seconds)
            else:
                error = broken_connection(cause, self._provider.base_url)
            if events:
                error.dollars = None  # the part that came may be billed
            if events and call.emit:  # the client has that part, so it cannot be sent again
                error.remedy = Remedy.SKIP
            raise error from None


def _trust(address: str) -> ssl.SSLContext | bool:
    """Trust the certificates that the openai SDK does, which follows SSL_CERT_FILE."""
    if not address.startswith("https:"):
        return True
    import httpx2

    return httpx2.create_ssl_context()


def _proxy(address: str) -> str | None:
    """Read the proxy variables once. aiohttp would read them, and .netrc, on a thread for every call."""
    parts, proxies = urlsplit(address), urllib.request.getproxies()
    proxy = None if urllib.request.proxy_bypass(parts.netloc) else proxies.get(parts.scheme) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"
