"""Finds out whether two instances of a system keep their memories in one place."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from memtrial.llm.money import Usage
from memtrial.llm.store import ReplyStore
from memtrial.outside.contract import Contract
from memtrial.outside.instance import Instance, ingest_status, instance_of
from memtrial.records import History, Passage, Question, Turn
from memtrial.workers.process import WorkerError
from memtrial.workers.routed import Routing, Site


class Fact(NamedTuple):
    statement: str
    question: str
    value: str

    def history(self, filler: int = 0, session: int = 1) -> History:
        """Return a short chat that ends in the fact, after about `filler` characters on the weather."""
        reports = (
            f"On day {day} the wind came from the west, and {day % 17} mm of rain fell." for day in range(filler // 60)
        )
        lines = [("Ben", " ".join(itertools.islice(reports, 50))) for _ in range(filler // 3000)]
        lines += [
            ("Ben", "Hello! Tell me something about yourself."),
            ("Ada", self.statement),
            ("Ben", "Good to know."),
        ]
        start = datetime(2023, 5, 7 + session, 13, 0)
        turns = tuple(
            Turn(f"{session}:{n}", who, text, start + timedelta(seconds=30 * n), session)
            for n, (who, text) in enumerate(lines)
        )
        heading = Passage(f"=== Session {session} ({start.day} {start:%B %Y}) ===")
        return History(turns, (heading, *(Passage(f"{turn.speaker}: {turn.text}", (turn.id,)) for turn in turns)))


BAND = Fact("My band is called Ombrelisk.", "What is Ada's band called?", "Ombrelisk")
BAKERY = Fact("My bakery is called Pellowmoor.", "What is Ada's bakery called?", "Pellowmoor")


def keeps_an_old_store(contract: Contract, routing: Routing, usage: Usage) -> bool:
    """Tell whether a fact outlives the new store that a system gets in place of a reset. Raises WorkerError."""
    with ExitStack() as stack:
        apart = contract.routing(replace(routing, store=stack.enter_context(closing(ReplyStore()))))
        site = stack.enter_context(Site(contract.name, apart, usage, contract.secrets, routed=contract.routed))
        site.failed = True
        instance = stack.enter_context(closing(instance_of(contract, site)))
        try:
            for fact in (BAKERY, BAND):
                instance.reset()
                instance.ingest(fact.history())
                if instance.stored() == 0:
                    raise WorkerError("empty_store", "no call of a tool that writes has worked")
        except WorkerError as error:
            raise WorkerError(ingest_status(error), str(error)) from None
        step = instance.ask(Question("", BAKERY.question, (), ""))
        site.failed = False
        return BAKERY.value.lower() in repr(step.tool_uses).lower()


def workers_share_a_store(contract: Contract, routing: Routing, usage: Usage, meanwhile: Callable[[], object]) -> bool:
    """Tell whether what one worker gives depends on what another is told. Raises WorkerError.

    It compares outputs and requests, so it also works where the system's model is too weak to recall a fact.
    `meanwhile` runs while the test's replies are bought. They are cached, and DVC carries none of them.
    """
    with ExitStack() as stack:
        apart = replace(routing, store=stack.enter_context(closing(ReplyStore())))
        site = stack.enter_context(Site(contract.name, apart, usage, contract.secrets, routed=contract.routed))

        def warmed_up(fact: Fact) -> Instance:
            instance = stack.enter_context(closing(instance_of(contract, site)))
            try:
                _observed(instance, (instance, fact))
            except WorkerError as error:  # a shared store may well fail here, and any other fault comes again
                if error.lost:
                    raise
            return instance

        with ThreadPoolExecutor(2) as threads:
            pair = threads.map(warmed_up, (BAND, BAKERY))
            meanwhile()
            one, other = pair
        alone, together = _observed(one, (one, BAND)), _observed(one, (one, BAND), (other, BAKERY))
        if BAKERY.value in together or (BAND.value in alone and BAND.value not in together):
            return True
        return together != alone == _observed(one, (one, BAND))  # unless it never gives the same twice


def _observed(asked: Instance, *told: tuple[Instance, Fact]) -> str:
    for instance, fact in told:
        instance.reset()
        instance.ingest(fact.history())
    step = asked.ask(Question("", "What are Ada's band and Ada's bakery called?", (), ""))
    return repr((step.value, step.tool_uses, [chat.key for chat in step.chats]))
