"""The far end of a worker: it makes guests, and calls their methods. It imports only the standard library."""

import asyncio
import contextvars
import gc
import inspect
import os
import pkgutil
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from memtrial.workers import sdk_header
from memtrial.workers.channel import Channel

HOST = 0  # the number of the guest that makes the others
MOST_AT_ONCE = 256


class Invocation(NamedTuple):
    guest: int
    method: str
    arguments: Sequence[Any]
    scope: int = 0  # that the router counts its model calls to
    threaded: bool = False  # whether a plain method may run beside others, off the main thread


class Guests:
    """The objects in a worker. The first is this one, which makes the others."""

    def __init__(self) -> None:
        self._guests: list[Any] = [self]

    def invoke(self, invocation: Invocation) -> Any:
        return getattr(self._guests[invocation.guest], invocation.method)(*invocation.arguments)

    def create(self, kind: Callable[..., Any], *arguments: Any) -> int:
        """Make a guest, and return its number."""
        self._guests.append(kind(*arguments))
        return len(self._guests) - 1

    def evaluate(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*arguments)


class Host:
    """Plain methods run on the main thread, and async ones on its one loop, since clients are bound to theirs."""

    def __init__(self) -> None:
        self._guests = Guests()
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(MOST_AT_ONCE))
        asyncio.set_event_loop(self._loop)
        self._waiting: asyncio.Queue[tuple[Invocation, Future[Any]] | None] = asyncio.Queue()
        self._tasks: set[asyncio.Task[None]] = set()

    def submit(self, invocation: Invocation | None) -> Future[Any]:
        """From another thread, queue a call. None ends the worker."""
        done = Future[Any]()
        self._loop.call_soon_threadsafe(self._waiting.put_nowait, invocation and (invocation, done))
        return done

    def run(self) -> None:
        # The loop stops for each plain method, which may start a loop of its own.
        while True:
            coming = self._loop.create_task(self._waiting.get())
            while not coming.done():
                try:
                    self._loop.run_until_complete(coming)
                except KeyboardInterrupt:
                    for task in self._tasks:
                        task.cancel()
            if not (job := coming.result()):
                return
            contextvars.copy_context().run(self._start, *job)

    def _start(self, invocation: Invocation, done: Future[Any]) -> None:
        sdk_header.scope.set(invocation.scope)
        try:
            call = partial(self._guests.invoke, invocation)
            value = asyncio.to_thread(call) if invocation.threaded else call()
        except BaseException as error:
            done.set_exception(error)
            return
        if inspect.isawaitable(value):
            self._tasks.add(task := self._loop.create_task(_finish(value, done)))
            task.add_done_callback(self._tasks.discard)
        else:
            done.set_result(value)


async def _finish(value: Any, done: Future[Any]) -> None:
    try:
        while inspect.isawaitable(value):
            value = await value
    except BaseException as error:
        done.set_exception(error)
    else:
        done.set_result(value)


def load(target: str) -> Any:
    """Import a class or function without garbage collection, which takes a third of the time of a short worker."""
    gc.disable()
    try:
        return pkgutil.resolve_name(":".join(target.rsplit(".", 1)))
    finally:
        gc.freeze()
        gc.enable()


def serve() -> None:
    host = Host()
    # A guest may print or read, so the wire moves off the standard streams.
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), host.submit)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    sdk_header.install()

    def listen() -> None:
        channel.listen()
        host.submit(None)

    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    threading.Thread(target=listen, daemon=True).start()
    host.run()


def _end_with(parent: int) -> None:
    """A guest must not go on spending after memtrial was killed."""
    while os.getppid() == parent:
        time.sleep(0.5)
    if hasattr(signal, "SIGKILL"):  # Windows has neither this nor process groups
        os.killpg(0, signal.SIGKILL)
    os._exit(1)
