"""`system=summary`: a rolling summary of a fixed size, and the latest turns."""

import threading
from dataclasses import replace
from typing import Any

from memtrial.adapters.turns import dated
from memtrial.agents import wording
from memtrial.agents.caller import Caller
from memtrial.agents.sessions import parts
from memtrial.agents.system import ModelDriven
from memtrial.io.console import warn_once
from memtrial.io.text import CHARACTERS_PER_TOKEN
from memtrial.llm.messages import Message, Reply, Request
from memtrial.outside.contract import Contract
from memtrial.outside.instance import Instance
from memtrial.parts import Count, Index
from memtrial.records import History, Question, Turn
from memtrial.workers.routed import INGESTION, Site, Step, in_turn, together

_CHARACTERS_PER_WORD = 7  # more than is usual, so that a model which keeps to its words keeps to the size


class Summary(ModelDriven):
    id = "memtrial.agents.summary.Summary"
    prompts = (wording.SUMMARY,)

    size: Count  # tokens
    window: Index

    def contract(self) -> Contract:
        return replace(super().contract(), features=["append", "memories"], concurrency=1)

    @property
    def rewords(self) -> bool:
        return True

    def instance(self, site: Site, beside: Instance | None) -> Instance:
        return RollingSummary(self._caller(site), self.size * CHARACTERS_PER_TOKEN, self.window * CHARACTERS_PER_TOKEN)


class RollingSummary(Instance):
    """A turn is either in the window, word for word, or has left it and been summarised. Sizes are in characters."""

    def __init__(self, caller: Caller, size: int, window: int) -> None:
        self._caller, self._size, self._window = caller, size, window
        self._prompt, self._cancelled = wording.prompt(wording.SUMMARY), threading.Event()
        self.reset()

    def reset(self) -> Step:
        self._summary, self._latest = "", list[Turn]()
        return Step(None)

    def ingest(self, history: History) -> Step:
        return self.append(history)

    def append(self, history: History) -> Step:
        turns, room = [*self._latest, *history.turns], self._window
        first = len(turns)
        while first and (room := room - len(dated(turns[first - 1])) - 1) >= 0:
            first -= 1
        self._latest = turns[first:]
        with in_turn() as steps:
            steps.extend(map(self._summarise, parts(turns[:first])))
        return together(None, steps)

    def memories(self) -> Step:
        return Step([*filter(str.strip, self._summary.splitlines()), *map(dated, self._latest)])

    def ask(self, question: Question, *, beside_others: bool = False) -> Step:
        # Under a limit on the context, the summary is kept first, and then the turns from the latest back.
        items: list[dict[str, Any]] = [{"text": self._summary, "turns": [], "rank": 0}] if self._summary else []
        count = len(self._latest)
        return Step(
            items + [{"text": dated(t), "turns": [t.id], "rank": count - n} for n, t in enumerate(self._latest)]
        )

    def cancel(self) -> None:
        self._cancelled.set()

    def _summarise(self, part: str) -> Step:
        words = str(max(1, self._size // _CHARACTERS_PER_WORD))
        prompt = self._prompt.fill(words=words, summary=self._summary or "(none yet)", session=part)
        step = self._caller.ask(Request((Message("user", prompt),), origin=INGESTION), _usable, self._cancelled)
        if len(text := step.value.visible_text) > self._size:
            warn_once("a summary was longer than system.size, and was cut.")
        self._summary = text[: self._size]
        return step


def _usable(reply: Reply) -> Reply | None:
    """A summary that the limit on a reply's tokens broke off would be smaller than the run says."""
    return reply if reply.visible_text and reply.finish_reason not in ("length", "content_filter") else None
