"""Holds guests in memtrial's own process, for an object that cannot be sent to another."""

import asyncio
import inspect
import signal
import threading
from collections.abc import Awaitable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from memtrial.workers.channel import explain
from memtrial.workers.host import Guests, Invocation
from memtrial.workers.process import Transport, WorkerError


@contextmanager
def in_process(*_: object) -> Iterator[Transport]:
    with closing(_InProcess()) as transport:
        yield transport


class _Overdue(BaseException):
    """Not an Exception, which the guest's own handlers would swallow."""


class _InProcess:
    """Plain methods run on the caller's thread, where their objects were made; async ones on a loop beside it."""

    def __init__(self) -> None:
        self._guests = Guests()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._run_loop, daemon=True).start()

    def call(self, invocation: Invocation, seconds: float) -> Any:
        try:
            with _alarm(seconds):
                value = self._guests.invoke(invocation)
            return self._wait(value, seconds) if inspect.isawaitable(value) else value
        except _Overdue:
            raise WorkerError("system_timeout", f"did not return in {seconds:g} s", lost=True) from None
        except Exception as error:
            raise WorkerError("system_error", f"raised {explain(error)}") from None

    def cancel(self) -> None:
        """Ctrl-C reaches the guest itself."""

    def interrupt(self) -> bool:
        return True

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _wait(self, value: Awaitable[Any], seconds: float) -> Any:
        async def awaited() -> Any:
            return await value

        future = asyncio.run_coroutine_threadsafe(awaited(), self._loop)
        try:
            with suppress(TimeoutError):
                future.exception(seconds)
            if not future.done():
                raise _Overdue
            return future.result()
        finally:
            future.cancel()

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop):
            self._loop.run_forever()


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    """Only the main thread of a Unix process can be interrupted; elsewhere a plain method has no time limit."""
    if not hasattr(signal, "SIGALRM") or threading.current_thread() is not threading.main_thread():
        yield
        return

    def ring(*_: object) -> None:
        raise _Overdue

    handler, timer = signal.signal(signal.SIGALRM, ring), signal.setitimer(signal.ITIMER_REAL, seconds, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
