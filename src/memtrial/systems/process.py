"""The near end of worker.py: a process that can be timed, and ended if it hangs."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from memtrial.systems import worker
from memtrial.systems.base import AgentError


class AgentProcess:
    def __init__(self) -> None:
        # -P keeps this folder off the agent's import path; -B leaves no bytecode to go stale within a second.
        command = [sys.executable, "-P", "-B", "-u", worker.__file__]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
        self._replies: queue.Queue[bytes] = queue.Queue()
        self._waiting = False
        threading.Thread(target=self._listen, daemon=True).start()

    def call(self, method: str, seconds: float, *arguments: str) -> Any:
        assert self._process.stdin
        self._waiting = True
        with suppress(BrokenPipeError):  # the end of its replies tells the same
            self._process.stdin.write(json.dumps([method, arguments]).encode() + b"\n")
            self._process.stdin.flush()
        try:
            line = self._replies.get(timeout=seconds)
        except queue.Empty:
            raise AgentError("system_timeout", f"{method} did not return in {seconds:g} s", lost=True) from None
        if not line:
            raise AgentError("system_error", f"its process ended during {method}", lost=True)
        self._waiting = False
        reply = json.loads(line)
        if "error" in reply:
            raise AgentError("system_error", f"{method} raised {reply['error']}", lost=False)
        return reply["value"]

    def close(self) -> None:
        """An idle agent gets a moment to clean up. Then it goes, with any process that it started."""
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if self._waiting else 5)
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                self._replies.put(line)
        self._replies.put(b"")
