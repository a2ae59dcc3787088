"""The one path of every paid call: claim its key, look it up, buy it, store it, and only then read it."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from memtrial.io.paths import calls_forbidden
from memtrial.llm import migrations
from memtrial.llm.cache import CLAIM_POLL_SECONDS
from memtrial.llm.call import Call
from memtrial.llm.cut_prompts import WindowTest, was_cut
from memtrial.llm.dialect import Dialect, changes
from memtrial.llm.faults import CallError, Remedy, abandoned
from memtrial.llm.messages import Outcome, Raw, Reader, Reply, T
from memtrial.llm.meter import UsageMeter
from memtrial.llm.money import Budget, Usage
from memtrial.llm.one_model import Source
from memtrial.llm.provider import Provider
from memtrial.llm.retries import Retrier
from memtrial.llm.store import ReplyStore
from memtrial.records import OK

if TYPE_CHECKING:
    from memtrial.llm.client import Client


class Buyer:
    """Gets replies from one provider, within its limits and the budget. With no store, it keeps none.

    Within a run, a fatal fault stops all calls and an empty reply is asked for again. A server passes both on.
    """

    def __init__(
        self,
        provider: Provider,
        dialect: Dialect,
        store: ReplyStore | None,
        budget: Budget,
        usage: Usage,
        *,
        concurrency: int,
        in_run: bool = True,
    ) -> None:
        self._provider, self._dialect, self._store, self._usage, self._in_run = provider, dialect, store, usage, in_run
        self.meter = UsageMeter(usage)
        self._retrier = Retrier(provider, concurrency, budget, self.meter, stops=in_run)
        self._buying = WeakValueDictionary[str, asyncio.Lock]()
        self._windows: dict[str, WindowTest] = defaultdict(WindowTest)  # by model

    def stored(self, call: Call, read: Reader[T]) -> Outcome[T] | None:
        """Return the first stored reply that is whole and can be read."""
        if not (store := self._store):
            return None
        endpoint, source = call.endpoint, _source(call)

        def usable(stored: Reply) -> tuple[T, Reply] | None:
            reply = _unpacked(call, stored) if endpoint.relayed else stored
            if not reply or reply.aborted or was_cut(endpoint, call.tokens, reply):
                return None
            fits = store.models.accepts(source, reply) and self._dialect.has_effort(call.fields, reply.sent)
            return (value, reply) if fits and (value := read(reply)) is not None else None

        found = store.find(call.key, usable, _loaded(call), endpoint.model)
        if not found or not found.value:
            return None
        (value, reply), call.replayed = found.value, True
        return self._used(call, value, replace(reply, dollars=self.meter.reused(endpoint, reply)))

    async def obtain(self, call: Call, read: Reader[T]) -> Outcome[T]:
        """Return a stored reply, or else a new one. If none can be read, the outcome has the last. Raises CallError."""
        if not self._store or call.emit:
            return await self._buy(call, read)
        async with self._claimed(call.key, self._store):
            return self.stored(call, read) or await self._buy(call, read)

    def stop(self, cause: str) -> None:
        """Make no further call. Stored replies are still served."""
        self._retrier.stop(cause)

    def enter_loop(self) -> None:
        self._retrier.enter_loop()
        for window in self._windows.values():
            window.enter_loop()

    async def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            await client.close()

    @cached_property
    def _client(self) -> "Client":
        from memtrial.llm.client import Client  # a run whose replies are all stored needs no HTTP

        return Client(self._provider, self._dialect, self._usage)

    @asynccontextmanager
    async def _claimed(self, key: str, store: ReplyStore) -> AsyncIterator[None]:
        async with self._buying.setdefault(key, asyncio.Lock()):
            while not store.cache.claim(key):
                if self._usage.stopped:
                    raise CallError(Remedy.SKIP, "not_asked", f"the run has stopped: {self._usage.stopped}")
                await asyncio.sleep(CLAIM_POLL_SECONDS)
            try:
                yield
            finally:
                store.cache.release(key)

    async def _buy(self, call: Call, read: Reader[T]) -> Outcome[T]:
        if not calls_forbidden() and not self._usage.stopped:
            _ = self._client  # made before the clock starts
        for attempt in range(call.attempts):
            reply = await self._retrier.call(call, partial(self._send, call, self._in_run), call.urgent or attempt > 0)
            reply = await self._from_whole_prompt(call, reply)
            reply, packed = self._keep(call, reply)
            if (value := read(reply)) is not None:
                if self._store:
                    self._store.use(call.key, packed, value)
                return self._used(call, value, reply)
            self._usage.faults[status := _why_unusable(reply)] += 1
            if status == "filtered" or call.hopeless(reply):
                break
        return Outcome(status, reply=reply)

    async def _send(self, call: Call, needs_content: bool, seconds: float) -> tuple[Reply, float | None]:
        if not call.awaited():
            raise abandoned()
        endpoint, started = call.endpoint, time.monotonic()
        raw, sent, body = await self._client.send(call, seconds)
        took, response = time.monotonic() - started, endpoint.wire.read(body, raw.response, raw.events)
        reply, dollars = response.reply, self.meter.bought(endpoint, response)
        empty = response.null_content and reply.finish_reason not in ("length", "content_filter")
        if needs_content and (reply.aborted or empty):
            fault = ("aborted", "the server broke off its reply") if reply.aborted else ("empty", "it has no content")
            (error := CallError(Remedy.RETRY, *fault)).dollars = dollars
            raise error
        model, loaded = reply.model, _loaded(call)
        if loaded and model == endpoint.model:  # some servers repeat whatever name they are asked for
            model = loaded.rpartition("|")[0]
        changed = changes(call.fields, sent, endpoint.ignored)
        raw_if_wanted = raw if endpoint.relayed else None
        return replace(
            reply, model=model, sent=changed, loaded=loaded, seconds=took, dollars=dollars, raw=raw_if_wanted
        ), dollars

    async def _from_whole_prompt(self, call: Call, reply: Reply) -> Reply:
        """Return the reply, unless the server cut its prompt. Raises CallError."""
        window = self._windows[call.endpoint.model]
        if window.suspects(call, reply):
            self._keep(call, reply, discarded=True)  # it is paid for, whatever the test shows

            async def buy(test: Call) -> Reply:
                return await self._retrier.call(test, partial(self._send, test, False), urgent=True)

            if await window.is_cut(call, reply, buy):
                message = (
                    f"the server cut a prompt of about {call.tokens:,} tokens to {reply.prompt_tokens:,}. Raise its "
                    "context window (for Ollama, OLLAMA_CONTEXT_LENGTH), and the same command asks again"
                )
                self._usage.faults["too_long"] += 1
                self.meter.warn_once(call.endpoint, "too_long", f"{message}. context.max_tokens=N shortens a context.")
                raise CallError(Remedy.SKIP, "too_long", message)
        return replace(reply, prompt_cut=False) if was_cut(call.endpoint, call.tokens, reply) else reply

    def _keep(self, call: Call, reply: Reply, *, discarded: bool = False) -> tuple[Reply, Reply]:
        """Store a reply, and return it with its row, and as it is stored."""
        if not self._store or call.emit:
            return reply, reply
        packed = _packed(reply, reply.raw) if reply.raw else reply
        return replace(reply, row=self._store.cache.add(call.key, packed, discarded=discarded)), packed

    def _used(self, call: Call, value: T, reply: Reply) -> Outcome[T]:
        if self._store:
            self._store.models.note(_source(call), reply)
            # Vectors are too large for the file that DVC carries, and whether a check is made differs by machine.
            if not call.endpoint.wire.generates or (call.origin and call.origin.is_check):
                self._store.forget(call.key)
        return Outcome(OK, value, reply, bought=not call.replayed)


def _source(call: Call) -> Source:
    endpoint = call.endpoint
    return Source(
        endpoint.provider.base_url,
        endpoint.route,
        endpoint.model,
        bool(endpoint.relayed),
        bool(call.fields.get("stream")),
    )


def _loaded(call: Call) -> str | None:
    return call.endpoint.loaded_model if call.endpoint.wire.generates else None


def _packed(reply: Reply, raw: Raw) -> Reply:
    """Return someone else's reply as it is stored, with the whole response in place of its text."""
    text = json.dumps({"response": raw.response, "events": raw.events} | ({"at_once": True} if raw.at_once else {}))
    kept = {name: getattr(reply, name) for name in ("model", "sent", "loaded", "prompt_cut", "seconds", "dollars")}
    return Reply(text, **kept)


def _unpacked(call: Call, stored: Reply) -> Reply | None:
    raw = Raw(**migrations.relayed(json.loads(stored.text)))
    try:
        reply = call.endpoint.wire.read(call.fields, raw.response, raw.events).reply
    except CallError:  # earlier releases stored wrongly numbered embeddings
        return None
    kept = {name: getattr(stored, name) for name in ("sent", "loaded", "prompt_cut", "seconds", "dollars", "row")}
    return replace(reply, model=stored.model or reply.model, raw=raw, **kept)


def _why_unusable(reply: Reply) -> str:
    if reply.aborted or reply.finish_reason == "content_filter":
        return "aborted" if reply.aborted else "filtered"
    if reply.finish_reason == "length" or (reply.text.strip() and not reply.visible_text):
        return "cut_off"
    return "unreadable" if reply.text.strip() or reply.tool_calls else "empty"
