"""What a command may spend, and what a stage did spend."""

import asyncio
import statistics
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from memtrial.io.console import counted

ASK_FROM_DOLLARS = 25  # at hosted providers, with no budget
_NOT_SUMMED = ("priced", "stopped")
_LOCK = threading.Lock()  # the router of a run spends from a thread of its own


class Consent:
    """Whether the user has said yes to a bill with no limit. The check before each command's first call sets it."""

    given = False


@dataclass
class Budget:
    """What a command may spend. It is shared by the stages, and by the jobs of a sweep in one process."""

    limit: float | None = None  # dollars
    rate_share: float = 1.0  # this process's part of the provider's caps a minute
    charged: float = 0.0
    consented: bool = field(default_factory=lambda: Consent.given)
    # Statuses of what an outside system failed at, so that a later job does not pay to ingest the episode again.
    given_up: dict[str, str] = field(default_factory=dict)
    too_small: str | None = None  # the message, once a call was needed that the whole budget cannot cover
    _overrun: float = 0.0  # the most by which a call has passed its worst case, as hidden thinking can
    _holds: list[float] = field(default_factory=list)
    _waiting: list[tuple[asyncio.AbstractEventLoop, asyncio.Event]] = field(default_factory=list)

    @property
    def pending(self) -> bool:
        return bool(self._holds)

    @property
    def ceiling(self) -> float | None:
        """The limit; or, with none, this process's part of what hosted providers may charge without a yes."""
        return self.limit if self.limit is not None or self.consented else ASK_FROM_DOLLARS * self.rate_share

    def reserve(self, worst_case: float) -> bool:
        with _LOCK:
            held = sum(self._holds) + worst_case + self._overrun * (len(self._holds) + 1)
            first = self.limit is None and not self.charged and not self._holds  # a job's part may be under one call
            if self.ceiling is not None and self.charged + held > self.ceiling and not first:
                return False
            self._holds.append(worst_case)
            return True

    def settle(self, worst_case: float, charged: float) -> None:
        with _LOCK:
            self._holds.remove(worst_case)
            self.charged += charged
            self._overrun = max(self._overrun, charged - worst_case)
            waiting, self._waiting = self._waiting, []
        for loop, settled in waiting:
            with suppress(RuntimeError):  # its loop has closed
                loop.call_soon_threadsafe(settled.set)

    async def next_settlement(self) -> None:
        with _LOCK:
            if not self._holds:
                return
            self._waiting.append((asyncio.get_running_loop(), settled := asyncio.Event()))
        await settled.wait()


@dataclass
class Usage:
    """One stage's section of usage.json."""

    calls: int = 0
    cache_hits: int = 0
    retries: int = 0
    unordered_replies: int = 0  # to one request that a system sent several times at once, so a replay may swap them
    prompt_tokens: int = 0
    cached_prompt_tokens: int = 0
    cache_write_tokens: int = 0
    completion_tokens: int = 0
    priced: bool = True
    dollars_spent: float = 0.0
    dollars_unconfirmed: float = 0.0  # the worst case of calls whose bill never arrived
    dollars_saved_by_reply_cache: float = 0.0
    dollars_saved_by_prefix_cache: float = 0.0
    seconds: float = 0.0
    stopped: str | None = None
    faults: Counter[str] = field(default_factory=Counter)
    latencies: list[float] = field(default_factory=list)

    def record(self) -> dict[str, Any]:
        record: dict[str, Any] = {name: round(v, 6) if isinstance(v, float) else v for name, v in vars(self).items()}
        if not record.pop("priced"):
            record |= {name: None for name in record if name.startswith("dollars")}
        del record["latencies"]
        if not self.unordered_replies:
            del record["unordered_replies"]
        if len(self.latencies) > 1:
            record["latency_seconds"] = percentiles(self.latencies)
        return record

    def __add__(self, other: "Usage") -> "Usage":
        sums = {name: value + vars(other)[name] for name, value in vars(self).items() if name not in _NOT_SUMMED}
        return Usage(**sums, priced=self.priced and other.priced, stopped=self.stopped or other.stopped)


def percentiles(seconds: Sequence[float]) -> dict[str, float | None]:
    if not seconds:
        return {"p50": None, "p95": None}
    cuts = statistics.quantiles(seconds if len(seconds) > 1 else [*seconds] * 2, n=20, method="inclusive")
    return {"p50": round(cuts[9], 4), "p95": round(cuts[18], 4)}


def dollars(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def bill(usages: Sequence[Usage]) -> str:
    """Return the closing line, which says what was spent."""

    def total(name: str) -> float:
        return sum(getattr(usage, name) for usage in usages)

    calls, reused = counted(int(total("calls")), "call"), f"{total('cache_hits'):,} reused"
    if not all(usage.priced for usage in usages):
        return f"Made {calls} of {total('prompt_tokens'):,} prompt tokens, at no known price. Replies: {reused}."
    line = (
        f"Spent {dollars(total('dollars_spent'))} on {calls}. "
        f"The reply cache saved {dollars(total('dollars_saved_by_reply_cache'))} ({reused})"
    )
    if total("cached_prompt_tokens"):
        share = total("cached_prompt_tokens") / total("prompt_tokens")
        saved = dollars(max(total("dollars_saved_by_prefix_cache"), 0))
        line += f", and the provider's prefix cache {saved} ({share:.1%} of prompt tokens)"
    if unconfirmed := total("dollars_unconfirmed"):
        line += f". Calls whose bill never arrived could add at most {dollars(unconfirmed)}"
    return line + "."
