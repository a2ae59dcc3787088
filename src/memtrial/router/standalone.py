"""Serves the router by itself, as `memtrial router` does, until Ctrl-C or SIGTERM."""

import asyncio
import errno
import importlib
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

from aiohttp import web

from memtrial.errors import UsageError
from memtrial.io.console import print_result, say, warn
from memtrial.llm.money import Budget, Usage
from memtrial.llm.provider import CHAT, EMBEDDINGS, MESSAGES, RESPONSES
from memtrial.llm.store import ReplyStore
from memtrial.router.relay import Relay
from memtrial.router.server import Router
from memtrial.router.settings import RouterSettings
from memtrial.router.traffic import Exchange


def serve(settings: RouterSettings) -> Usage:
    """Serve, and return what was spent."""
    usage = Usage()
    with closing(ReplyStore()) as store:
        _ = settings.cache and store.cache  # a fault of the cache is named before the first request
        try:
            asyncio.run(_serve(settings, usage, store if settings.cache else None))
        except OSError as error:
            fix = "Choose another with --port N." if error.errno == errno.EADDRINUSE else "Check host and port."
            raise UsageError(f"Cannot listen on {settings.host}:{settings.port} ({error.strerror}). {fix}") from None
    return usage


async def _serve(settings: RouterSettings, usage: Usage, store: ReplyStore | None) -> None:
    budget, relays = Budget(settings.budget), {}
    for route, name in ((CHAT, "chat"), (EMBEDDINGS, "embeddings"), (MESSAGES, "chat")):
        upstream = getattr(settings, name).serving(route)
        if not upstream.hosted:  # a server of the user's own may well want no key
            upstream = upstream.model_copy(update={"key_required": False})
        elif not upstream.usable and route != MESSAGES:  # which few programs call
            warn(f"{name} will fail until {upstream.key_variables[0]} is set, in the environment or in .env.")
        say(f"{route.partition('/')[0].capitalize()}: to {upstream.base_url}")
        relays[route] = Relay(name, upstream, store, budget, usage, concurrency=settings.concurrency)
    relays[RESPONSES] = relays[CHAT]
    for module in (
        "genai_prices.data",
        "memtrial.llm.client",
        "openai",
    ):  # before the first request has to wait for them
        importlib.import_module(module)
    stopped = asyncio.Event()
    for stop in () if sys.platform == "win32" else (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, stopped.set)
    limit = int(settings.max_body_megabytes * 2**20)
    router = Router(relays.__getitem__, _log_failure, settings.models, settings.token, max_body_bytes=limit)
    async with router.serving(settings.host, settings.port) as address:
        print_result(f"OPENAI_BASE_URL={address}")
        say(f"For Anthropic's clients: ANTHROPIC_BASE_URL={address.removesuffix('/v1')}")
        await stopped.wait()


@contextmanager
def _log_failure(request: web.Request, exchange: Exchange) -> Iterator[None]:
    try:
        yield
    finally:
        if exchange.error:
            say(f"{exchange.route[:100]} failed: {exchange.error}")
