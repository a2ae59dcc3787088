"""Any memory system, built in or outside, as `memtrial check` handles it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from memtrial.adapters.memories import text_of
from memtrial.errors import IncompleteError, UsageError
from memtrial.outside.contract import Contract
from memtrial.outside.guests import TRANSCRIPT
from memtrial.outside.instance import Instance, instance_of
from memtrial.outside.memory import contract_of
from memtrial.outside.system import Outside
from memtrial.records import History, Question
from memtrial.systems.base import Memory, System
from memtrial.workers.in_process import in_process
from memtrial.workers.process import WorkerError
from memtrial.workers.routed import Site


class SubjectError(Exception):
    """The system raised, hung or crashed."""


class Observation(NamedTuple):
    output: Sequence[str]
    prompts: Sequence[str] = ()  # that a system which answers sent to its LLM, however weak that is
    by_llm: bool = False

    def shows(self, value: str) -> bool:
        return any(value.casefold() in text.casefold() for text in (*self.output, *self.prompts))


def contract_to_check(system: System) -> Contract:
    if not isinstance(system, Outside | Memory):
        raise UsageError(f"system={system.name} is a control, with no memory to check. Name another.")
    return contract_of(system)


class Subject:
    """An instance that is started again after it is lost. The stack closes it."""

    def __init__(self, contract: Contract, site: Site, stack: ExitStack, beside: Instance | None = None) -> None:
        self._contract, self._site, self._stack = contract, site, stack
        self.may_lag = contract.start is not in_process
        self._instance: Instance | None = None
        self._text = ""
        stack.callback(self._close)
        with self._running(beside):
            pass

    def reset(self) -> None:
        with self._running() as instance:
            instance.reset()
        self._text = ""

    def ingest(self, history: History) -> None:
        with self._running() as instance:
            instance.ingest(history)
        self._text = history.text

    @property
    def appends(self) -> bool:
        return "append" in self._contract.features

    def append(self, history: History) -> None:
        with self._running() as instance:
            instance.append(history)
        self._text += history.text

    def ask(self, question: str) -> Observation:
        with self._running() as instance:
            step = instance.ask(Question("", question, (), ""))
        prompts = [json.dumps(chat.request, ensure_ascii=False) for chat in step.chats]
        output = [self._text] if step.value == TRANSCRIPT else list(map(text_of, step.value or []))
        output += [passage.text for use in step.tool_uses for passage in use.shown]
        return Observation(output, prompts if self._contract.answers_itself else [], bool(prompts))

    def another(self) -> "Subject":
        with self._running() as instance:
            return Subject(self._contract, self._site, self._stack, instance)

    @contextmanager
    def _running(self, beside: Instance | None = None) -> Iterator[Instance]:
        try:
            self._instance = self._instance or instance_of(self._contract, self._site, beside)
            yield self._instance
        except WorkerError as error:
            # An outage says nothing of the system. A request that is too long or malformed does.
            if (stopped := self._site.usage.stopped) or not error.status.startswith(
                ("system_", "too_long", "rejected")
            ):
                raise IncompleteError(f"The check could not finish: {stopped or error}.") from None
            self._site.failed = True
            if error.lost:
                self._close()
            raise SubjectError(str(error)) from None

    def _close(self) -> None:
        instance, self._instance = self._instance, None
        if instance:
            instance.close()
