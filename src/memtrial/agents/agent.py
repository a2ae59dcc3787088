"""The run's model with a toolbox, as an instance that the runner takes through episodes."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from memtrial.agents import wording
from memtrial.agents.caller import Caller
from memtrial.agents.loop import Task, ToolLoop
from memtrial.agents.sessions import parts
from memtrial.agents.toolbox import Toolbox
from memtrial.io.console import warn_once
from memtrial.outside.instance import Instance
from memtrial.records import History, Question, ToolUse
from memtrial.router.traffic import Exchange
from memtrial.systems.limit import ContextLimit
from memtrial.workers.process import WorkerError
from memtrial.workers.routed import Step, in_turn, together

_MOST_SESSIONS_LOST = 3


class Agent(Instance):
    def __init__(
        self, toolbox: Toolbox, caller: Caller, limit: ContextLimit, *, steps: int, ingest_steps: int, calls: int
    ) -> None:
        self.toolbox, self.opening, self._caller, self._limit = toolbox, toolbox.opening, caller, limit
        self._steps, self._ingest_steps, self._calls = steps, ingest_steps, calls
        self._remarks, self._cancelled = wording.remarks(), threading.Event()
        self._answer, self._ingest = wording.prompt(wording.ANSWER), wording.prompt(wording.INGEST)
        self._idle: list[Exchange] | None = None  # the replies of an ingestion, for as long as it has called no tool
        self._lost_in_a_row = 0

    def reset(self) -> Step:
        self._idle, self._lost_in_a_row = [], 0
        return self.toolbox.reset()

    def ingest(self, history: History) -> Step:
        return self.append(history) if self.toolbox.writing else self.toolbox.ingest(history)

    def append(self, history: History) -> Step:
        if not (offer := self.toolbox.writing):
            return self.toolbox.append(history)
        with in_turn() as steps:
            for part in parts(history.turns):
                prompt = self._ingest.fill(instructions=offer.instructions, session=part)
                task = Task(prompt=prompt, offer=offer, max_steps=self._ingest_steps, first=self._idle == [])
                steps.append(step := self._run(task))
                self._idle = None if step.tool_uses or self._idle is None else self._idle + step.calls
                self._note_writes(step.tool_uses)
                if step.value is None:
                    warn_once(f"the model used all of system.max_ingest_steps={self._ingest_steps} on a session.")
        return together(None, steps)

    def ingest_neighbour(self, history: History) -> Step:
        return self.toolbox.ingest_neighbour(history)

    def stored(self) -> int | None:
        if self._idle:
            error = self._caller.failure("no_tool_call", "called no tool while it was given the history", self._idle)
            error.calls = self._idle
            raise error
        return self.toolbox.stored()

    def memories(self) -> Step:
        return self.toolbox.memories()

    def ask(self, question: Question, *, beside_others: bool = False) -> Step:
        offer = self.toolbox.reading
        task = Task(
            prompt=self._answer.fill(instructions=offer.instructions, question=question.asked),
            offer=offer,
            max_steps=self._steps,
            question=question,
            max_calls=self._calls,
            limit=self._limit,
        )
        step = self._run(task)
        return replace(step, value=[step.value])

    def cancel(self) -> None:
        self._cancelled.set()
        self.toolbox.cancel()

    def close(self) -> None:
        self.toolbox.close()

    def _note_writes(self, uses: Sequence[ToolUse]) -> None:
        """Fail if the store has stopped taking writes. The model would go on, and its memory would seem poor."""
        reading = {tool.name for tool in self.toolbox.reading.tools}
        if not (errors := [use.error for use in uses if use.tool not in reading]):
            return
        self._lost_in_a_row = 0 if None in errors else self._lost_in_a_row + 1
        if self._lost_in_a_row >= _MOST_SESSIONS_LOST:
            lost = f"every write failed in {_MOST_SESSIONS_LOST} sessions in a row"
            raise WorkerError("tool_error", f"{lost}. The last error was: {errors[-1]!r:.200}")
        if self._lost_in_a_row:
            warn_once("in some sessions every write failed. `memtrial trace RUN EPISODE` shows the errors.")

    def _run(self, task: Task) -> Step:
        return ToolLoop(task, self.toolbox, self._caller, self._remarks, self._cancelled).run()
