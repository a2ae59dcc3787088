"""The one tool loop: the run's model calls tools until it replies in words, within a limit of steps."""

import json
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from memtrial.agents.caller import Caller
from memtrial.agents.toolbox import Result, Toolbox
from memtrial.agents.wording import Offer
from memtrial.io.text import estimate_tokens
from memtrial.llm.messages import Message, Origin, Reply, Request, ToolCall
from memtrial.records import Passage, Question, ToolUse
from memtrial.router.traffic import Exchange
from memtrial.systems.limit import ContextLimit
from memtrial.workers.routed import INGESTION, Step, in_turn, together

_MARKUP = r"<\|?(?:tool_call|function_calls?|python_tag)\b|<function=|<invoke name=|\[TOOL_CALLS\]|tool▁call"
_LONGEST_ERROR = 2000
_FAULTS = {
    "no_tool_call": "called no tool. Choose a model and a server that support tools",
    "calls_as_text": "wrote its tool call as text. Its server must parse such calls, as llama.cpp does with --jinja "
    "and a template that has tools",
    "tool_error": "got only errors from its tools",
    "step_limit": "went on calling tools after it was told to answer",
}


@dataclass(frozen=True, kw_only=True)
class Task:
    prompt: tuple[str, ...]  # all but its last two pieces are the same for other tasks
    offer: Offer
    max_steps: int
    question: Question | None = None  # None for a part of the history, which needs neither a call nor an answer
    first: bool = False  # part of a history, at which a model that stores nothing is reminded to
    max_calls: int = 10**9  # that work
    limit: ContextLimit = field(default_factory=ContextLimit)  # on all the results together


class ToolLoop:
    """One task. Any failure is a WorkerError."""

    def __init__(
        self, task: Task, toolbox: Toolbox, caller: Caller, remarks: dict[str, str], cancelled: threading.Event
    ) -> None:
        self._task, self._toolbox, self._caller = task, toolbox, caller
        self._remarks, self._cancelled = remarks, cancelled
        self._messages = [Message("user", task.prompt)]
        self._steps: list[Step] = []
        self._uses: list[ToolUse] = []
        self._in_words: list[Exchange] = []  # the replies that had no call

    def run(self) -> Step:
        """Return a step whose value is the model's last words, or None if an ingestion ran out of steps."""
        with in_turn() as self._steps:
            return together(self._converse(), self._steps, self._uses)

    def _converse(self) -> str | None:
        task, steps, reminded = self._task, 0, False
        while (may_call := steps < task.max_steps and self._worked < task.max_calls) or task.question:
            if not may_call:
                if not self._worked:
                    raise self._failure("tool_error", "")
                self._messages.append(Message("user", (self._remarks["no_more_calls"],)))
            reply = self._ask(may_call)
            if reply.tool_calls and may_call:
                steps += 1
                self._messages += [reply.message, *(self._carry_out(call, steps) for call in reply.tool_calls)]
                continue
            self._in_words += self._steps[-1].calls
            forgot = task.first and not (self._uses or reminded)
            if not (fault := self._fault_of(reply, may_call) or ("nothing_stored" if forgot else None)):
                return reply.visible_text
            if reminded or not may_call:
                raise self._failure(fault, reply.visible_text)
            reminded = True
            self._messages += [reply.message] if reply.text.strip() else []  # Anthropic refuses an empty one
            self._messages.append(Message("user", (self._remarks[fault],)))
        return None

    @property
    def _worked(self) -> int:
        return sum(use.error is None for use in self._uses)

    def _ask(self, may_call: bool) -> Reply:
        task = self._task
        origin = Origin("query", task.question.id) if task.question else INGESTION
        request = Request(
            tuple(self._messages), shared=len(task.prompt) - 2, tools=task.offer.tools, may_call=may_call, origin=origin
        )
        self._steps.append(self._caller.ask(request, self._usable, self._cancelled))
        reply: Reply = self._steps[-1].value
        return reply

    def _usable(self, reply: Reply) -> Reply | None:
        ends = bool(reply.visible_text) if self._task.question else reply.finish_reason != "length"
        return reply if (reply.tool_calls or ends) and reply.finish_reason != "content_filter" else None

    def _fault_of(self, reply: Reply, may_call: bool) -> str | None:
        """Return why a reply cannot end the task. An answer that saw nothing of the memory says nothing about it."""
        names = "|".join(re.escape(tool.name) for tool in self._task.offer.tools)
        as_text = rf"""{_MARKUP}|["'](?:name|tool)["']\s*:\s*["'](?:{names})["']|^\W*(?:{names})\((?:\w+\s*=|["'{{)])"""
        if reply.tool_calls or re.search(as_text, reply.visible_text, re.MULTILINE):
            return "calls_as_text" if may_call else "step_limit"
        if self._task.question and not self._worked:
            return "tool_error" if self._uses else "no_tool_call"
        return None

    def _failure(self, fault: str, said: str) -> Exception:
        last = self._uses[-1].error if fault == "tool_error" else said
        return self._caller.failure(fault, f"{_FAULTS[fault]}. The last was: {last!r:.200}", self._in_words)

    def _carry_out(self, call: ToolCall, step: int) -> Message:
        result = self._result(call)
        if result.error is not None:
            use = ToolUse(step, call.name, call.arguments, error=result.error[:_LONGEST_ERROR])
            lines = [f"Error: {use.error}"]
        else:
            shown = self._fitting(result.passages)
            whole = list(shown) == list(result.passages)
            withheld = () if whole else tuple(each.text for each in result.passages if each not in shown)
            use = ToolUse(step, call.name, call.arguments, tuple(shown), withheld)
            lines = [*(each.text for each in shown), result.remark if whole else self._remarks["cut"]]
        self._uses.append(use)
        return Message("tool", ("\n".join(filter(None, lines)) or self._remarks["nothing"],), call.id)

    def _result(self, call: ToolCall) -> Result:
        task = self._task
        if call.name not in (names := [tool.name for tool in task.offer.tools]):
            return Result(error=f"There is no tool {call.name!r}. There are: {', '.join(names)}.")
        if self._worked >= task.max_calls:
            return Result(error=self._remarks["no_more_calls"])
        try:
            # Written and read once more, since JSON can spell half of a character, which no text can hold.
            written = json.dumps(json.loads(call.arguments.strip() or "{}"), ensure_ascii=False)
            arguments = json.loads(written.encode(errors="replace"))
        except ValueError as error:
            return Result(error=f"The arguments are not JSON: {error}.")
        if not isinstance(arguments, dict):
            return Result(error="The arguments must be a JSON object.")
        self._steps.append(self._toolbox.call(call.name, arguments, task.question))
        result: Result = self._steps[-1].value
        return result

    def _fitting(self, passages: Sequence[Passage]) -> Sequence[Passage]:
        """Cut a result to the room that earlier results have left."""
        limit, earlier = self._task.limit, [each.text for use in self._uses for each in use.shown]
        tokens = estimate_tokens(sum(len(text) + 1 for text in earlier))
        used = {"max_tokens": tokens, "max_memory_tokens": tokens, "max_memories": len(earlier)}
        left = {name: most - used[name] for name in used if (most := getattr(limit, name))}
        return [] if min(left.values(), default=1) <= 0 else limit.model_copy(update=left).apply(passages)
