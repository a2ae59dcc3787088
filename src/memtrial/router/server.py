"""The HTTP server: its routes and streams."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from aiohttp import web

from memtrial.errors import MemtrialError
from memtrial.llm.call import Emit
from memtrial.llm.faults import CallError, Remedy, abandoned
from memtrial.llm.messages import Body
from memtrial.llm.wire import FORMATS
from memtrial.router.errors import Refusal, error_body, passed_on
from memtrial.router.guards import admit, read_body
from memtrial.router.relay import Relay
from memtrial.router.traffic import Exchange

MAX_BODY_BYTES = 32 * 2**20
_SHUTDOWN_SECONDS = 5


@dataclass
class Router:
    relay: Callable[[str], Relay]  # makes that of a route, when it is first called
    watch: Callable[[web.Request, Exchange], AbstractContextManager[None]]
    models: Mapping[str, str] = field(default_factory=dict)  # what is asked for, to what is sent
    token: str | None = None
    prefix: str = ""
    max_body_bytes: int = MAX_BODY_BYTES
    _relays: dict[str, Relay] = field(default_factory=dict)

    @asynccontextmanager
    async def serving(self, host: str, port: int) -> AsyncIterator[str]:
        """Yields its base URL."""
        app = web.Application(client_max_size=self.max_body_bytes)
        app.router.add_route("*", self.prefix + "/{path:.*}", self._handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=_SHUTDOWN_SECONDS)
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port, backlog=2048).start()
            yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}{self.prefix}/v1"
        finally:
            await runner.cleanup()
            for relay in self._relays.values():
                await relay.buyer.close()

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        # Clients differ in whether the address that they are given ends in /v1.
        route = request.match_info["path"].strip("/").removeprefix("v1/").removeprefix("v1/")
        try:
            admit(request, self.token)
            if request.method == "GET" and route.partition("/")[0] == "models":
                return self._models(route.partition("/")[2])
            with self.watch(request, exchange := Exchange(route)):
                return await self._forward(request, exchange)
        except Refusal as refusal:
            return refusal.response()

    def _models(self, wanted: str) -> web.Response:
        names = [wanted] if wanted else list(dict.fromkeys([*self.models, *self.models.values()]))
        entries = [{"id": name, "object": "model", "created": 0, "owned_by": "memtrial"} for name in names]
        return web.json_response(entries[0] if wanted else {"object": "list", "data": entries})

    async def _forward(self, request: web.Request, exchange: Exchange) -> web.StreamResponse:
        try:
            await self._read(request, exchange)
        except Refusal as refusal:
            if request.method == "POST":  # anything else only probes what kind of server this is
                exchange.error = CallError(Remedy.SKIP, "rejected", str(refusal))
            raise
        wire, body = FORMATS[exchange.route], exchange.request
        stream = None

        async def write(text: str) -> None:
            nonlocal stream
            if stream is None:
                stream = web.StreamResponse(headers={"content-type": "text/event-stream", "cache-control": "no-cache"})
            # A client that has left does not end the call: its bill comes with the last event.
            with suppress(ConnectionError):
                await stream.prepare(request)
                await stream.write(text.encode())

        async def emit(event: Body) -> None:
            await write(wire.frame(body, event))

        try:
            response = await self._relayed(exchange, partial(_connected, request), emit)
        except CallError as error:
            exchange.error = error
            if stream is None:
                return passed_on(error)
            await emit(error_body(error.status, str(error)))
            return stream
        if stream is not None:
            await write(wire.stream_end)
            return stream
        if not _connected(request):
            exchange.error = abandoned()
        return web.json_response(wire.for_client(body, response))

    async def _relayed(self, exchange: Exchange, awaited: Callable[[], bool], emit: Emit) -> Body:
        try:
            if exchange.route not in self._relays:
                self._relays[exchange.route] = self.relay(exchange.route)
            return await self._relays[exchange.route].forward(exchange, awaited, emit)
        except MemtrialError as error:  # such as a full disk
            for relay in self._relays.values():
                relay.buyer.stop(str(error))
            raise CallError(Remedy.STOP, "not_asked", str(error)) from None
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            # A system that swallowed a plain 500 would be scored as if its call had worked.
            raise CallError(Remedy.SKIP, "rejected", f"the router cannot handle this request ({error!r})") from None

    async def _read(self, request: web.Request, exchange: Exchange) -> None:
        if request.method != "POST" or exchange.route not in FORMATS:
            served = ", ".join(f"/v1/{route}" for route in FORMATS)
            message = f"The router has no {request.method} /v1/{exchange.route[:100]}. It serves POST {served}"
            raise Refusal(404, "unsupported_route", f"{message}, and GET /v1/models.")
        body, exchange.size = await read_body(request, exchange.route)
        exchange.request = body | {"model": self.models.get(body["model"], body["model"])}
        passed = FORMATS[exchange.route].passed_headers
        exchange.headers = {name: request.headers[name] for name in passed if name in request.headers}


def _connected(request: web.Request) -> bool:
    return request.transport is not None and not request.transport.is_closing()
