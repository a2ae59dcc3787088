"""The near end of a worker: a process whose calls are timed, and which is ended if it hangs."""

import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from memtrial.io.own_code import routed_to
from memtrial.router.traffic import Exchange
from memtrial.workers.channel import FIRST, Channel, ClosedError, RemoteError
from memtrial.workers.host import Invocation
from memtrial.workers.log import Log

START_SECONDS = 600
_GRACE_SECONDS = 5
_POLL_SECONDS = 0.25


class WorkerError(Exception):
    """A failed call of a guest. `lost` means that what the guest remembers can no longer be relied on."""

    def __init__(
        self, status: str, message: str, *, lost: bool = False, refused: bool = False, calls: Sequence[Exchange] = ()
    ) -> None:
        super().__init__(message)
        self.status, self.lost = status, lost
        self.refused = refused  # whether the guest raised a UsageError
        self.calls = calls  # that it made to the provider


class Transport(Protocol):
    """What holds the guests: a process or, for an object that a program has made, memtrial's own."""

    def call(self, invocation: Invocation, seconds: float) -> Any:
        """Call a method of a guest. Raises WorkerError."""

    def cancel(self) -> None:
        """From another thread, make the calls that are under way raise, if that can be done."""

    def interrupt(self) -> bool:
        """Break off the calls that are under way. Returns whether the guests can take another."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Program:
    """How a worker is started. By default it is like a script of the user's."""

    python: Path = Path(sys.executable)
    variables: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    folder: Path | None = None  # its working folder


class Link(NamedTuple):
    """A worker's way to the router."""

    address: str
    held_up: Callable[[], float] = float  # seconds so far that were the provider's fault, which no time limit counts
    replays_only: bool = False


def wait_for(
    reply: Future[Any], cancelled: threading.Event, seconds: float = math.inf, held_up: Callable[[], float] = float
) -> None:
    """Return once the reply has come. Raises WorkerError. For `held_up`, see Link."""
    deadline = time.monotonic() + seconds - (before := held_up())
    while not wait([reply], min(seconds, _POLL_SECONDS)).done:
        if cancelled.is_set():
            raise WorkerError("not_asked", "the run was interrupted", lost=True)
        if time.monotonic() > deadline + max(before, held_up()):
            raise WorkerError("system_timeout", f"did not return in {seconds:g} s", lost=True)


def _variables(program: Program, link: Link | None) -> dict[str, str]:
    variables = dict(program.variables)
    if link and link.replays_only:  # nor may a client with an address of its own spend
        variables |= {name: "none" for name in variables if name.upper().endswith("API_KEY")}
    return variables | routed_to(link.address if link else None, variables)


class Process:
    def __init__(self, program: Program, log: Log, link: Link | None) -> None:
        self._process = subprocess.Popen(
            # -B leaves no bytecode, which goes stale where a file is edited within a second.
            [program.python, "-B", "-u", Path(__file__).resolve().with_name("boot.py"), Path.cwd()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=program.folder,
            env=_variables(program, link),
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._channel = Channel(self._process.stdout, self._process.stdin)
        self._held_up, self._cancelled = link.held_up if link else float, threading.Event()
        self._under_way: set[Future[Any]] = set()
        self._logging = threading.Thread(target=log.follow, args=(self._process.stderr,), daemon=True)
        self._logging.start()
        threading.Thread(target=self._channel.listen, daemon=True).start()

    def call(self, invocation: Invocation, seconds: float) -> Any:
        self._under_way.add(reply := self._channel.call(FIRST, invocation))
        reply.add_done_callback(self._under_way.discard)
        wait_for(reply, self._cancelled, seconds, self._held_up)
        try:
            return reply.result()
        except ClosedError:
            raise WorkerError("system_error", "was cut short: its process ended", lost=True) from None
        except RemoteError as error:
            raise WorkerError("system_error", f"raised {error}", refused=error.refused) from None

    def cancel(self) -> None:
        self._cancelled.set()

    def interrupt(self) -> bool:
        self._cancelled.clear()
        if self._under_way and sys.platform != "win32":
            self._process.send_signal(signal.SIGINT)
            wait(self._under_way.copy(), _GRACE_SECONDS)
        return not self._under_way and self._process.poll() is None

    def close(self) -> None:
        """An idle worker gets a moment to clean up. Then it goes, with any process that it started."""
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if self._under_way else _GRACE_SECONDS)
        if hasattr(signal, "SIGKILL"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        else:  # Windows has no process groups, and there this ends the process at once
            self._process.terminate()
        self._process.wait()
        self._logging.join(1)  # a daemon that it started may hold the pipe for ever
