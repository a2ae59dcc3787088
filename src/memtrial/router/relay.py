"""Makes someone else's request a call of ours, under the same cache, retries, limits and budget."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

from memtrial.io.files import sha256_of_text
from memtrial.io.text import estimate_tokens
from memtrial.llm.buyer import Buyer
from memtrial.llm.call import Call, Emit, Watch
from memtrial.llm.dialect import Dialect
from memtrial.llm.endpoint import ChatOptions, Endpoint, relayed_endpoint
from memtrial.llm.faults import CallError, Remedy
from memtrial.llm.messages import (
    BREAKPOINT,
    CACHE_OPTIONS,
    CACHEABLE_PREFIX,
    EXPLICIT_CACHING,
    Body,
    Outcome,
    Raw,
    Reply,
)
from memtrial.llm.money import Budget, Usage
from memtrial.llm.provider import CHAT, RESPONSES, Provider
from memtrial.llm.store import ReplyStore
from memtrial.llm.wire import FORMATS
from memtrial.llm.wire.base import prompt_characters
from memtrial.records import OK
from memtrial.router.damage import EXPLANATIONS, as_demanded, undamaged
from memtrial.router.history import History
from memtrial.router.traffic import Exchange, Repeats

_ATTEMPTS = 3  # at a reply that is not damaged
_BREAKPOINTS_PER_REQUEST = 3  # the provider takes four


class Relay:
    """Forwards requests to one provider. `group` is where the user configures it.

    A run has a `trial`. It gives a system no damaged reply, and a stream only once that is whole and stored.
    `chosen` holds the run's own model, whose options apply to every request for it. For `effort`, see Dialect.
    """

    def __init__(
        self,
        group: str,
        provider: Provider,
        store: ReplyStore | None,
        budget: Budget,
        usage: Usage,
        *,
        concurrency: int,
        trial: int | None = None,
        chosen: Mapping[str, ChatOptions] = MappingProxyType({}),
        effort: str | None = None,
        watch: Watch | None = None,
    ) -> None:
        self._group, self._provider, self._usage, self._trial, self._chosen = group, provider, usage, trial, chosen
        in_run = self._in_run = trial is not None
        required = [name for options in chosen.values() for name in options.extras]
        dialect = Dialect(provider, required, effort, checks_json=in_run)
        self.buyer = Buyer(provider, dialect, store, budget, usage, concurrency=concurrency, in_run=in_run)
        self._keyed, self._watch = store is not None, watch
        self._endpoints: dict[tuple[str, str, int | None], Endpoint] = {}
        self._prefixes_seen: set[bytes] = set()
        self._history = History()

    async def forward(self, exchange: Exchange, awaited: Callable[[], bool], emit: Emit) -> Body:
        """Return the response, or give a stream's events to `emit`. Raises CallError."""
        call = self._call(exchange, awaited)
        if self._in_run and exchange.scope:
            reply = await self._in_its_place(call, exchange, exchange.scope.repeats[call.key])
        else:
            call.emit = emit if call.fields.get("stream") else None
            reply = await self._reply(call, exchange)
        assert reply.raw
        raw = as_demanded(reply, reply.raw)
        if exchange.route == RESPONSES:
            self._note_in_history(exchange, raw)
        for event in () if call.emit else raw.events:
            await emit(event)
        return raw.response

    async def _in_its_place(self, call: Call, exchange: Exchange, repeats: Repeats) -> Reply:
        """Key a call by its request, the trial, and how many times its scope has sent that request already.

        A call that failed, or that its client gave up on, leaves its place to the client's retry.
        """
        delivered, awaited, earlier = False, call.awaited, repeats.counted
        place = next((n for n, counted in enumerate(earlier) if not counted()), len(earlier))
        call.at_once = repeats.in_flight > 0 and place == len(earlier)
        earlier[place : place + 1] = [lambda: not exchange.error and (delivered or awaited())]
        repeat = [exchange.scope.repeat] if exchange.scope and exchange.scope.repeat else []
        call.key = exchange.key = sha256_of_text(json.dumps([call.key, self._trial, place, *repeat]))
        repeats.in_flight += 1
        try:
            reply = await self._reply(call, exchange)
        finally:
            repeats.in_flight -= 1
        delivered = awaited()
        self._note_order(call, reply, repeats)
        return reply

    async def _reply(self, call: Call, exchange: Exchange) -> Reply:
        started, request = time.monotonic(), exchange.request

        def ended(outcome: Outcome[Any]) -> None:
            if self._watch and exchange.scope:
                exchange.traced = self._watch(call, request, outcome, started, exchange.scope.repeat)

        try:
            ended(outcome := await self.buyer.obtain(call, partial(undamaged, call)))
        except CallError as error:
            ended(Outcome(error.status))
            raise
        assert outcome.reply
        exchange.replayed = call.replayed
        exchange.note(outcome.reply)
        if outcome.status != OK and self._in_run:
            raise CallError(
                Remedy.SKIP, outcome.status, f"{EXPLANATIONS[outcome.status]}: {outcome.reply.text[-80:]!r}"
            )
        return outcome.reply

    def _note_order(self, call: Call, reply: Reply, repeats: Repeats) -> None:
        """Count the different replies to identical requests in flight. Nothing tells which thread sent which."""
        repeats.at_once |= bool(reply.raw and reply.raw.at_once)
        repeats.replies.append(hash((reply.text, *(each[1:] for each in reply.tool_calls or ()))))
        if repeats.at_once and len(set(repeats.replies)) > 1:
            self._usage.unordered_replies += len(repeats.replies) - repeats.reported
            repeats.reported = len(repeats.replies)
            self.buyer.meter.warn_once(
                call.endpoint,
                "unordered",
                "the system sent one request several times at once, so a replay may hand out the replies in another "
                "order, and give other answers. To make it replay, give each its own `seed`, or use `n`.",
            )

    def _note_in_history(self, exchange: Exchange, raw: Raw) -> None:
        response = FORMATS[RESPONSES].assemble(raw.events) if raw.events else raw.response
        tokens = exchange.prompt_tokens + exchange.completion_tokens
        self._history.note(exchange.request, response, tokens, replayed=exchange.replayed)

    def _call(self, exchange: Exchange, awaited: Callable[[], bool]) -> Call:
        request, route, size = exchange.request, exchange.route, exchange.size
        endpoint, exchange.asked = self._endpoint(route, request), request["model"]
        if route == CHAT:
            request = request | endpoint.options.extras
        # Stored replies are found by this key, so it must never change.
        keyed = [self._provider.base_url, route, request, *filter(None, [exchange.headers.get("anthropic-beta")])]
        key = sha256_of_text(json.dumps(keyed, sort_keys=True)) if self._keyed or self._in_run else str(id(exchange))
        fields = endpoint.wire.completed(request | {"model": endpoint.model}, endpoint.tier)
        if route == CHAT and self._in_run and endpoint.caching == "breakpoints" and not _is_marked(fields):
            fields = fields | {CACHE_OPTIONS: EXPLICIT_CACHING, "messages": self._with_breakpoints(fields["messages"])}
        if route == RESPONSES:
            size += self._history.hidden_tokens(request, endpoint.tariff.context_window or 0)
            fields = self._history.spelled_out(fields)
        origin, tokens = exchange.scope.origin if exchange.scope else None, estimate_tokens(prompt_characters(fields))
        attempts = _ATTEMPTS if self._in_run else 1
        return Call(
            endpoint, key, origin, fields, tokens, size, attempts=attempts, headers=exchange.headers, awaited=awaited
        )

    def _endpoint(self, route: str, request: Body) -> Endpoint:
        key = route, request["model"], FORMATS[route].output_limit(request)
        if key not in self._endpoints:
            chosen = self._chosen.get(request["model"])
            options = (chosen or ChatOptions()).model_copy(update={"max_tokens": key[2], "max_completion_tokens": None})
            group = "model" if chosen else self._group
            self._endpoints[key] = relayed_endpoint(group, self._provider, route, request["model"], options)
        return self._endpoints[key]

    def _with_breakpoints(self, messages: list[Body]) -> list[Body]:
        """Mark the messages that end a prefix which an earlier request had too, such as a long system prompt."""
        digest, length, shared = hashlib.sha256(), 0, []
        for index, message in enumerate(messages):
            digest.update(text := json.dumps(message).encode())
            length += len(text)
            if length >= CACHEABLE_PREFIX and message.get("content") and isinstance(message["content"], str):
                if digest.digest() in self._prefixes_seen:
                    shared.append(index)
                self._prefixes_seen.add(digest.digest())
        marked = list(messages)
        for index in shared[-_BREAKPOINTS_PER_REQUEST:]:
            marked[index] = messages[index] | {
                "content": [{"type": "text", "text": messages[index]["content"], **BREAKPOINT}]
            }
        return marked


def _is_marked(request: Body) -> bool:
    """Return whether the client manages the prefix cache itself, in OpenAI's way or in Anthropic's."""
    lists = (message["content"] for message in request["messages"] if isinstance(message.get("content"), list))
    parts = [request, *(part for parts in lists for part in parts if isinstance(part, dict))]
    return CACHE_OPTIONS in request or any("cache_control" in part for part in parts)
