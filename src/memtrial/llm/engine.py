"""Asks a model or a judge on our own behalf, and stops when no reply of it can be used."""

import asyncio
import time
from dataclasses import replace
from functools import partial
from typing import Any, Self

from memtrial.io.console import say
from memtrial.io.text import estimate_tokens
from memtrial.llm.buyer import Buyer
from memtrial.llm.call import Call, Watch
from memtrial.llm.cut_prompts import far_too_few
from memtrial.llm.dialect import output_limit
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.faults import CallError, context_that_fits
from memtrial.llm.limits import FirstGoesAlone
from memtrial.llm.messages import CACHE_OPTIONS, EXPLICIT_CACHING, Body, Origin, Outcome, Reader, Reply, Request, T
from memtrial.llm.money import Budget, Usage
from memtrial.llm.retries import MOST_FAILURES_IN_A_ROW
from memtrial.llm.store import ReplyStore
from memtrial.records import OK

READ_ATTEMPTS = 5
_GRACE_SECONDS = 5
_ONE_SENTENCE_TOKENS = 16
_ANY_CALL = "any call"


class Engine:
    """Makes the calls of one model or judge. Enter it once in each event loop that uses it."""

    def __init__(
        self,
        endpoint: Endpoint,
        store: ReplyStore | None,
        budget: Budget,
        *,
        concurrency: int,
        trial: int,
        usage: Usage | None = None,
        watch: Watch | None = None,
    ) -> None:
        self._endpoint, self._trial, self._watch = endpoint, trial, watch
        self.usage = usage or Usage()
        self.works = False  # whether a call of this command has given a usable reply
        self.buyer = Buyer(endpoint.provider, endpoint.dialect, store, budget, self.usage, concurrency=concurrency)
        self._turns = FirstGoesAlone()
        self._purchases: dict[str, asyncio.Task[Outcome[Any]]] = {}
        self._asked_ahead: dict[str, Outcome[Any]] = {}
        self._unusable_in_a_row = 0
        self._make_other = partial(
            Engine, store=store, budget=budget, concurrency=concurrency, trial=trial, usage=self.usage, watch=watch
        )
        self._others: dict[str, Engine] = {}  # for requests that name another model

    async def __aenter__(self) -> Self:
        self._enter_loop()
        return self

    def _enter_loop(self) -> None:
        self.buyer.enter_loop()
        self._turns.enter_loop()
        for other in self._others.values():
            other._enter_loop()

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if purchases := list(self._purchases.values()):
            self.stop("interrupted")
            if kind is asyncio.CancelledError:
                say(f"Waiting up to {_GRACE_SECONDS} s for the calls in flight, which are paid for.")
            await asyncio.wait(purchases, timeout=_GRACE_SECONDS)
            for purchase in purchases:
                purchase.cancel()
            await asyncio.gather(*purchases, return_exceptions=True)
        await self.buyer.close()
        for other in self._others.values():
            await other.__aexit__(kind)

    def stop(self, cause: str) -> None:
        """Make no further call. Cached replies are still served."""
        for engine in (self, *self._others.values()):
            engine.buyer.stop(cause)

    async def ask(self, request: Request, read: Reader[T], /) -> Outcome[T]:
        if (engine := self._engine_for(request)) is not self:
            return await engine.ask(request, read)
        call, prefix = self._call(request)
        key, started, joins = call.key, time.monotonic(), call.key in self._purchases
        outcome = self._asked_ahead.pop(key, None) or (None if joins else self.buyer.stored(call, read))
        if outcome is None:
            if key not in self._purchases:
                self._purchases[key] = asyncio.create_task(self._purchase(request, call, prefix, read))
            # Shielded, so that an interruption lets a call in flight reach the disk.
            outcome = await asyncio.shield(self._purchases[key])
        if outcome.status == OK:
            self._unusable_in_a_row = 0
        if self._watch:
            call.replayed = outcome.status == OK and (joins or not outcome.bought)
            asked = call.endpoint.wire.write(request, call.endpoint.parameters | request.tool_fields, ())
            outcome = replace(outcome, traced=self._watch(call, asked, outcome, started, request.repeat))
        return replace(outcome, reply=self._inspected(call, outcome.reply)) if outcome.reply else outcome

    async def ask_ahead(self, request: Request, read: Reader[T], /) -> Outcome[T]:
        """Ask now, and keep the outcome for when the request's own turn comes, so that it counts once."""
        engine = self._engine_for(request)
        outcome = engine._asked_ahead[engine._call(request)[0].key] = await engine.ask(request, read)
        return outcome

    def _engine_for(self, request: Request) -> "Engine":
        """Return the engine of the request's model. Each learns for itself what its model refuses."""
        if request.model is None or request.model == self._endpoint.name:
            return self
        if request.model not in self._others:
            self._others[request.model] = self._make_other(replace(self._endpoint, name=request.model))
            self._others[request.model]._enter_loop()
        return self._others[request.model]

    def _call(self, request: Request) -> tuple[Call, str | None]:
        """Return the call, and the prefix that it shares with others."""
        endpoint = self._endpoint.of(request)
        key, prefix, _, size = endpoint.identify(request, self._trial)
        # The fields that are added here change only the price, and so enter no key.
        fields = endpoint.parameters | request.tool_fields
        if endpoint.caching == "breakpoints":  # or every prompt is written to the cache whole, and never found again
            fields.setdefault(CACHE_OPTIONS, EXPLICIT_CACHING)
        if endpoint.tier:
            fields["service_tier"] = endpoint.tier
        if prefix and endpoint.provider.host == "api.openai.com":  # steers a prefix to the machine that has it
            fields["prompt_cache_key"] = prefix

        def write(sent: Body) -> Body:
            marks = request.breakpoints(shares=bool(prefix)) if CACHE_OPTIONS in sent else ()
            return endpoint.wire.write(request, sent, marks)

        origin = request.origin or Origin("judge" if endpoint.group == "judge" else "answer")
        call = Call(endpoint, key, origin, fields, request.tokens, size, write, READ_ATTEMPTS, self._limit_is_too_low)
        return call, prefix

    async def _purchase(self, request: Request, call: Call, prefix: str | None, read: Reader[T]) -> Outcome[T]:
        try:
            # The very first call finds out what the model refuses; the first with a prefix puts that in the cache.
            async with self._turns.wait(_ANY_CALL), self._turns.wait(prefix) as call.urgent:
                outcome = await self.buyer.obtain(call, read)
                if not call.replayed:
                    self._turns.open(_ANY_CALL, prefix)
                    self._note_new(outcome)
                return outcome
        except CallError as error:
            if error.status in ("too_long", "filtered"):
                self._turns.open(_ANY_CALL)
            if error.status == "too_long" and error.complaint and self._endpoint.group == "model":
                self._warn("length", self._advice_on_length(request, str(error)))
            return Outcome(error.status)
        except Exception:
            self.stop("an error")  # a reply that cannot be stored must not be followed by more
            raise
        finally:
            del self._purchases[call.key]

    def _note_new(self, outcome: Outcome[Any]) -> None:
        status, reply = outcome.status, outcome.reply
        if status == OK or not reply:
            self.works = True
            return
        self._warn(status, f"a reply could not be used, as {status}: {reply.text[:120]!r}")
        self._unusable_in_a_row += status != "filtered"
        if self._unusable_in_a_row >= MOST_FAILURES_IN_A_ROW:
            advice = self._endpoint.advice_on_limit if self._reached_limit(reply) else "choose another model or prompt"
            self.stop(
                f"{MOST_FAILURES_IN_A_ROW} requests in a row got no usable reply from {self._endpoint.model} (the last "
                f"was {status}: {reply.text[:120]!r}); {advice}"
            )

    def _reached_limit(self, reply: Reply) -> bool:
        return reply.finish_reason == "length" and bool(output_limit(self._endpoint.parameters))

    def _limit_is_too_low(self, reply: Reply) -> bool:
        """Stop if the limit on tokens leaves no room to reason, and no reply has been usable yet."""
        endpoint, limit = self._endpoint, output_limit(self._endpoint.parameters) or 0
        had_room = self.works or self.usage.cache_hits or (reply.visible_text and limit > _ONE_SENTENCE_TOKENS)
        if had_room or not self._reached_limit(reply):
            return False
        self.stop(f"{endpoint.model} used up its {limit:,} tokens before it gave a result; {endpoint.advice_on_limit}")
        return True

    def _inspected(self, call: Call, reply: Reply) -> Reply:
        """Warn if another model answered. Mark the reply if the server may have dropped a part of the prompt."""
        self.buyer.meter.warn_if_another_model(self._endpoint, reply)
        if not far_too_few(call.tokens, reply):
            return reply
        self._warn(
            "cut",
            f"the server counted {reply.prompt_tokens:,} tokens in a prompt of about {call.tokens:,}, so "
            "it has probably cut it. Raise its context window, or choose the cut with context.max_tokens=N.",
        )
        return replace(reply, prompt_cut=True)

    def _advice_on_length(self, request: Request, complaint: str) -> str:
        context = estimate_tokens(max(len(piece) for message in request.messages for piece in message.pieces))
        reply = output_limit(self._endpoint.parameters) or self._endpoint.typical_output
        fits = context_that_fits(complaint, request.tokens, context, reply)
        return f"to cut every context, try context.max_tokens={fits}"

    def _warn(self, topic: str, message: str) -> None:
        self.buyer.meter.warn_once(self._endpoint, topic, message)
