"""The wire between memtrial and a worker. Each end calls functions that the other has lent, any number at once.

Both ends use this file, so it imports only the standard library.
"""

import io
import itertools
import pickle
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any

from memtrial.errors import UsageError

FIRST = 0  # the number of the function that a worker lends from its start
_PROTOCOL = 5
_PACKAGE = Path(__file__).resolve().parents[1]


class RemoteError(Exception):
    """What a function at the other end raised, in words."""

    def __init__(self, message: str, refused: bool = False) -> None:
        super().__init__(message)
        self.refused = refused  # whether it was a UsageError


class ClosedError(Exception):
    """The other end has gone."""


@dataclass(frozen=True)
class Lent:
    """A function among the arguments of a call. Until that returns, the other end can call it, and gets a Future."""

    function: Callable[..., Any]


class Channel:
    """A lent function runs on the thread that listens. One that takes long returns a Future."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], first: Callable[..., Any] | None = None) -> None:
        self._incoming, self._outgoing, self._writing = incoming, outgoing, threading.Lock()
        self._lent = {FIRST: first} if first else {}
        self._awaited: dict[int, Future[Any]] = {}
        self._numbers = itertools.count(FIRST + 1)
        self._closed = False

    def call(self, function: int, *arguments: Any) -> Future[Any]:
        future = self._awaited[call := next(self._numbers)] = Future[Any]()
        future.set_running_or_notify_cancel()

        def lend(value: Any) -> int | None:
            if not isinstance(value, Lent):
                return None
            self._lent[number := next(self._numbers)] = value.function
            future.add_done_callback(lambda _: self._lent.pop(number))
            return number

        self._send(call, function, arguments, lend)
        if self._closed:
            self._fail_awaited()
        return future

    def listen(self) -> None:
        """Serve calls and take replies, until the other end has gone."""
        with self._incoming, suppress(EOFError, pickle.UnpicklingError):
            while True:
                call, function, packed = pickle.load(self._incoming)
                if function is None:
                    _settle(self._awaited.pop(call), partial(_reply_in, packed))
                else:
                    self._serve(call, function, packed)
        self._closed = True
        self._fail_awaited()

    def _serve(self, call: int, function: int, packed: bytes) -> None:
        _settle(done := Future[Any](), lambda: self._lent[function](*_Unpickler(packed, self).load()))
        if not done.exception() and isinstance(done.result(), Future):
            done = done.result()
        done.add_done_callback(partial(self._reply, call))

    def _reply(self, call: int, done: Future[Any]) -> None:
        try:
            self._send(call, None, done.result())
        except BaseException as error:
            self._send(call, None, RemoteError(explain(error), isinstance(error, UsageError)))

    def _send(
        self, call: int, function: int | None, value: Any, lend: Callable[[Any], int | None] | None = None
    ) -> None:
        # Packed on its own, so that a value which cannot be read fails its call and not the wire.
        _Pickler(packed := io.BytesIO(), lend).dump(value)
        with self._writing, suppress(BrokenPipeError, ValueError):  # `listen` finds that the other end has gone
            pickle.dump((call, function, packed.getvalue()), self._outgoing, _PROTOCOL)
            self._outgoing.flush()

    def _fail_awaited(self) -> None:
        with suppress(KeyError):
            while True:
                self._awaited.popitem()[1].set_exception(ClosedError())


class _Pickler(pickle.Pickler):
    # A time zone may be of a package that the other end lacks.
    dispatch_table = {datetime: lambda time: (datetime.fromisoformat, (time.isoformat(),))}  # noqa: RUF012

    def __init__(self, file: IO[bytes], lend: Callable[[Any], int | None] | None) -> None:
        super().__init__(file, _PROTOCOL)
        self._lend = lend

    def persistent_id(self, value: Any) -> int | None:
        return self._lend(value) if self._lend else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, packed: bytes, channel: Channel) -> None:
        super().__init__(io.BytesIO(packed))
        self._channel = channel

    def persistent_load(self, number: int) -> Callable[..., Future[Any]]:
        return partial(self._channel.call, number)


def _reply_in(packed: bytes) -> Any:
    if isinstance(value := pickle.loads(packed), RemoteError):
        raise value
    return value


def _settle(future: Future[Any], work: Callable[[], Any]) -> None:
    try:
        value = work()
    except Exception as error:
        future.set_exception(error)
    else:
        future.set_result(value)


def explain(error: BaseException) -> str:
    """Return an error in one line, with the last place in someone else's code that it passed."""
    if isinstance(error, UsageError):
        return str(error)
    files = ((Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__))
    plumbing = (_PACKAGE, *(Path(threading.__file__).resolve().with_name(name) for name in ("asyncio", "concurrent")))
    places = [(file.name, line) for file, line in files if not any(map(file.resolve().is_relative_to, plumbing))]
    where = " ({}, line {})".format(*places[-1]) if places else ""
    return f"{type(error).__name__}: {error}"[:2000] + where
