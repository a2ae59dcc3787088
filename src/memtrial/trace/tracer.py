"""Records the calls of one stage, by the question or episode that they were made for."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from memtrial.llm.cache import RecordKind
from memtrial.llm.call import Call
from memtrial.llm.messages import Body, Outcome, Phase
from memtrial.llm.store import ReplyStore
from memtrial.records import OK
from memtrial.trace import files
from memtrial.trace.files import Paid, Row
from memtrial.trace.packing import CONTEXT, id_of, ids_in, pack, with_texts

# The reply cache keeps a system's calls, since a later run may reuse its outputs and make none of them.
_STEP, _TEXT = RecordKind("step", dict[str, Any]), RecordKind("text", str)
_PAID = RecordKind("paid", list[Paid])


class Owner(NamedTuple):
    kind: str  # "episode" or "question"
    id: str
    phase: Phase


@dataclass(frozen=True, slots=True)
class Traced:
    """One call."""

    stored: Row  # all that is the same whenever it is made
    texts: dict[str, str]  # which its request names
    started: float
    ended: float
    replayed: bool
    dollars: float | None


class Tracer:
    """The calls of a model or a judge are filed by their origin. Those of a system are given to `keep`, step by step.

    `file` is where DVC carries the trace of the last build.
    """

    def __init__(self, store: ReplyStore, file: Path | None, redact: Callable[[str], str]) -> None:
        self._store, self._file, self._redact = store, file, redact
        self._contexts: dict[str, str | None] = {}  # of the questions that the model is answering
        self._calls: dict[Owner, dict[str, Traced]] = defaultdict(dict)  # by key
        self._steps: dict[Owner, dict[str, None]] = defaultdict(dict)
        self._texts: dict[str, str] = {}
        self._paid: dict[str, list[Paid]] = {}  # of the steps that this command took

    @contextmanager
    def reading(self, question: str, context: str | None) -> Iterator[None]:
        """While the model answers a question, leave its context out of the requests, as contexts.jsonl has it."""
        self._contexts[question] = context
        try:
            yield
        finally:
            del self._contexts[question]

    def note(self, call: Call, request: Body, outcome: Outcome[Any], started: float, repeat: int) -> Traced:
        """Record a call that has just ended. `started` is by `time.monotonic`."""
        assert call.origin
        ended, phase, question, reply = time.monotonic(), call.origin.phase, call.origin.question, outcome.reply
        context = self._contexts.get(question or "") if phase == "answer" else None
        by_origin = phase in ("answer", "judge")
        texts = self._texts if by_origin else {}
        request = with_texts(request, lambda text: self._redact(text.replace(context, CONTEXT) if context else text))
        stored = {"route": call.endpoint.route, "repeat": repeat, "status": outcome.status}
        stored |= {"request": pack(request, texts)}
        if reply:
            stored |= {"reply": self._redact(reply.text), "tool_calls": with_texts(reply.tool_calls, self._redact)}
            stored |= {name: getattr(reply, name) for name in ("model", "prompt_tokens", "completion_tokens")}
        stored = {name: value for name, value in stored.items() if value is not None}
        traced = Traced(stored, texts, started, ended, call.replayed, reply.dollars if reply else None)
        for id in filter(None, (question, *call.origin.others)) if by_origin and not call.origin.is_check else ():
            calls = self._calls[Owner("question", id, phase)]
            if call.key not in calls or calls[call.key].stored["status"] != OK:
                calls[call.key] = traced
        return traced

    def keep(self, calls: Iterable[Traced | None]) -> str | None:
        """Store the calls of one step, such as an ingestion, and return its id if it has any."""
        if not (made := sorted(filter(None, calls), key=lambda call: call.started)):
            return None
        cache, (id, by_content) = self._store.cache, _identify(made)
        # Calls that overlap have no order that another build would repeat, and a replay may hide that they do.
        if not (step := self._find(id)):
            at_once = any(later.started < earlier.ended for earlier, later in pairwise(made))
            step = {"calls": [call.stored for call in (by_content if at_once else made)], "at_once": at_once}
        if not cache.records(_STEP, id):
            for name, text in {name: call.texts[name] for call in made for name in _named(call.stored)}.items():
                if not cache.records(_TEXT, name):
                    cache.add_record(_TEXT, name, text)
            cache.add_record(_STEP, id, step)
        self._paid.setdefault(id, paid := _paid(made, step["calls"]))
        cache.set_record(_PAID, id, [each._replace(replayed=True) for each in paid])
        return id

    def file_under(self, owner: Owner, *steps: str) -> None:
        for step in steps:
            self._steps[owner][step] = None

    def start_again(self) -> None:
        """Forget what is filed, for a stage that asks every question once more."""
        self._calls.clear()
        self._steps.clear()

    def rows(self) -> Iterator[Row]:
        """Yield the steps, each after the texts that it is the first to name."""
        written: set[str] = set()
        for owner in sorted({*self._calls, *self._steps}):
            for step in self._steps_of(owner):
                for name in (name for call in step["calls"] for name in _named(call) if name not in written):
                    written.add(name)
                    yield {"id": name, "text": self._text(name)}
                yield {owner.kind: owner.id, "phase": owner.phase, **step}

    def _steps_of(self, owner: Owner) -> Iterator[Row]:
        made, ids = list(self._calls[owner].values()), list(self._steps[owner])
        if made[1:] and owner.phase != "judge":
            ids.append(str(self.keep(made)))
        elif made:  # their order is known without the cache
            id, made = _identify(made)
            calls = [call.stored for call in made]
            yield {"step": id, "calls": calls, "paid": files.paid_as_text(_paid(made, calls))}
        for id in ids:
            if step := self._find(id):
                paid = self._paid.get(id) or next(iter(self._store.cache.records(_PAID, id)), [])
                yield {"step": id, **step, "paid": files.paid_as_text(paid)}

    @cached_property
    def _carried(self) -> dict[str, Row]:
        return {row.get("step") or row["id"]: row for row in (files.carried(self._file) if self._file else ())}

    def _find(self, id: str) -> Row | None:
        if row := self._carried.get(id):
            return {"calls": row["calls"], "at_once": row.get("at_once", False)}
        return next(iter(self._store.cache.records(_STEP, id)), None)

    def _text(self, id: str) -> str:
        if id in self._texts:
            return self._texts[id]
        return str(self._carried[id]["text"]) if id in self._carried else self._store.cache.records(_TEXT, id)[0]


def _named(call: Row) -> list[str]:
    return ids_in(call["request"])


def _identify(calls: Sequence[Traced]) -> tuple[str, list[Traced]]:
    """Return an id for some calls that does not depend on their order, and the calls by repeat and content."""
    keyed = sorted((call.stored["repeat"], json.dumps(call.stored), at) for at, call in enumerate(calls))
    return id_of("".join(text for _, text, _ in keyed)), [calls[at] for _, _, at in keyed]


def _paid(made: Sequence[Traced], stored: Sequence[Row]) -> list[Paid]:
    places = defaultdict(list)
    for index, call in enumerate(stored):
        places[json.dumps(call)].append(index)
    return [Paid(places[json.dumps(call.stored)].pop(0), call.replayed, call.dollars) for call in made]
