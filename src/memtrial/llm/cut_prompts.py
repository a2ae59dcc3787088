"""Finds the prompts that a server cut to fit its window, and answered all the same.

A low count of tokens only raises a suspicion, since tokenizers differ. The same prompt with more text settles it:
a server that cuts gives the same count again.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from memtrial.llm.call import Call
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.faults import CallError, Remedy
from memtrial.llm.messages import Reply

_SMALLEST_WINDOW = 200  # tokens; a lower count is a server that does not count
_SLACK = 4  # tokens that a server keeps free, or adds
_PADDING = " pad" * 256
_SHORTEST_REPLY = 16  # tokens; Responses takes no lower limit


def far_too_few(tokens: int, reply: Reply) -> bool:
    """Ordinary text has at most six characters per token, against the four of the estimate."""
    return tokens > 1000 and 0 < (reply.prompt_tokens or 0) < 0.65 * tokens


def was_cut(endpoint: Endpoint, tokens: int, reply: Reply) -> bool:
    """Return whether a stored reply, which was never tested, is too likely to be from a cut prompt to be replayed."""
    count = reply.prompt_tokens or 0
    if count >= 0.9 * tokens or reply.prompt_cut is not None or not _can_be_cut(endpoint, count):
        return False
    return far_too_few(tokens, reply) or _is_round(count)


class WindowTest:
    """Tests one model. It takes a call for each new longest prompt whose count is suspect."""

    def __init__(self) -> None:
        self._whole_below = 0  # a count that was seen to be within the window
        self._windows: set[int] = set()
        self._turn = asyncio.Lock()

    def suspects(self, call: Call, reply: Reply) -> bool:
        count, tokens = reply.prompt_tokens or 0, call.tokens
        low = tokens > 1000 and count < 0.9 * tokens
        # Some scripts have far more tokens than the estimate.
        round_ = _is_round(count) and count / 6 < tokens and abs(count - tokens) > 0.02 * tokens
        return (count in self._windows or ((low or round_) and count >= self._whole_below)) and _can_be_cut(
            call.endpoint, count
        )

    async def is_cut(self, call: Call, reply: Reply, buy: Callable[[Call], Awaitable[Reply]]) -> bool:
        count = reply.prompt_tokens or 0
        async with self._turn:
            if count not in self._windows and count >= self._whole_below:
                try:
                    longer = (await buy(_padded(call))).prompt_tokens or 0
                except CallError as error:
                    if error.remedy is not Remedy.SKIP or error.status not in ("too_long", "rejected", "filtered"):
                        raise
                    longer = 0  # a server that refuses does not cut
                if abs(longer - count) <= _SLACK:
                    self._windows.add(count)
                else:
                    self._whole_below = max(longer - _SLACK, count + 1)
        return count in self._windows

    def enter_loop(self) -> None:
        """Replace the lock, which belongs to an earlier event loop."""
        self._turn = asyncio.Lock()


def _can_be_cut(endpoint: Endpoint, count: int) -> bool:
    return count >= _SMALLEST_WINDOW and endpoint.wire.generates and endpoint.provider.may_cut_prompts


def _is_round(count: int) -> bool:
    """Return whether a count is about a power of two, as most windows are."""
    return count > 500 and min(abs(count - 2**bits) for bits in (count.bit_length() - 1, count.bit_length())) <= _SLACK


def _padded(call: Call) -> Call:
    wire = call.endpoint.wire
    dropped = ("stream", "stream_options", "n", "max_completion_tokens")
    fields = {name: value for name, value in call.fields.items() if name not in dropped}
    fields["max_tokens" if call.translated else wire.limit_fields[0]] = _SHORTEST_REPLY
    size = call.size + len(_PADDING)
    return replace(
        call, fields=fields, size=size, emit=None, write=lambda sent: wire.padded(call.write(sent), _PADDING)
    )
