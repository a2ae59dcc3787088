"""A question's or an episode's story, as text."""

import textwrap
from collections.abc import Iterator, Sequence

from memtrial.io.console import counted
from memtrial.records import OK
from memtrial.results.run_folder import RunFolder
from memtrial.trace.files import Row
from memtrial.trace.messages import Said, messages_of

_START, _END, _MOST_ITEMS = 300, 200, 20  # of what is shown of a long text, in characters, and of a long list
_LABEL = 11
_CALLERS = {"ingest": "The system", "query": "The system", "answer": "The model", "judge": "The judge"}


class Printer:
    def __init__(self, run: RunFolder, *, full: bool) -> None:
        self._run, self._full, self._shortened = run, full, False

    def lines(self, story: Row) -> Iterator[str]:
        yield from self._question(story) if "question" in story else self._episode(story)
        yield ""
        yield _total(story["calls"])
        yield from story["notes"]
        if self._shortened:
            yield "Long texts are shortened; --full shows them whole."
        if "question" in story and self._run.config.system.method:
            flag = " --episode" * any(answer.id == story["episode"] for answer in self._run.answers)
            yield f"For the ingestion: {self._run.trace_command(story['episode'])}{flag}"

    def _question(self, story: Row) -> Iterator[str]:
        yield f"Question {story['id']}, of the episode {story['episode']} and the category {story['category']}"
        yield self._field("question", story["question"])
        yield self._field("gold", " | ".join(story["golds"]))
        yield from self._calls(story, "query")
        if story["context"] is not None:
            yield from self._list(f"Context: {counted(len(story['context']), 'passage')}", story["context"])
        yield from self._calls(story, "answer")
        yield "\nAnswer"
        yield (
            self._field("answer", story["answer"]) if story["status"] == OK else self._field("failed", story["status"])
        )
        yield from self._calls(story, "judge")
        scores = (f"{each['score']:g}" if each["status"] == OK else each["status"] for each in story["verdicts"])
        yield f"\nVerdict{'s' * (len(story['verdicts']) > 1)}: {', '.join(scores)}"

    def _episode(self, story: Row) -> Iterator[str]:
        yield f"Episode {story['episode']}, with {counted(len(story['questions']), 'question')}"
        yield from self._calls(story, "ingest")
        if (memories := story["memories"]) is not None:
            yield from self._list(f"Memories: {len(memories):,}", [memory["text"] for memory in memories])
        yield from self._calls(story, "query")

    def _calls(self, story: Row, phase: str) -> Iterator[str]:
        calls, before = [call for call in story["calls"] if call["phase"] == phase], list[Said]()
        shown_results = {each["id"] for call in calls for each in call["tool_calls"] if each["result"] is not None}
        for number, call in enumerate(calls, 1):
            yield f"\n{_CALLERS[phase]}, {phase} call {number} of {len(calls)}: {_facts(call)}"
            messages = messages_of(call["request"])
            same = next((at for at, pair in enumerate(zip(before, messages, strict=False)) if pair[0] != pair[1]), None)
            if same := min(len(before), len(messages)) if same is None else same:
                yield self._field("", f"({counted(same, 'message')} as in the call before)")
            # A tool loop sends back the last reply and its results, which are shown with that call.
            goes_on = number > 1 and calls[number - 2]["tool_calls"] and same == len(before)
            for said in messages[same:]:
                if not (goes_on and (said.role == "assistant" or said.call_id in shown_results)):
                    yield self._field(said.role, said.text)
            if call["reply"]:
                yield self._field("reply", call["reply"])
            for each in call["tool_calls"]:
                yield self._field("tool call", f"{each['name']} {each['arguments']}")
                yield self._field("result", "(not sent back)" if each["result"] is None else each["result"])
            before = messages

    def _list(self, title: str, texts: Sequence[str]) -> Iterator[str]:
        yield f"\n{title}"
        shown = texts if self._full else texts[:_MOST_ITEMS]
        yield from (self._field(str(number), text) for number, text in enumerate(shown, 1))
        if left := len(texts) - len(shown):
            self._shortened = True
            yield self._field("", f"[… {left:,} more …]")

    def _field(self, label: str, text: str) -> str:
        """Indent every line of a text, so that none can pass for a line of the trace."""
        if not self._full and len(text) > 1.2 * (_START + _END):
            self._shortened = True
            text = f"{text[:_START]} [… {len(text) - _START - _END:,} characters …] {text[-_END:]}"
        first, _, rest = text.partition("\n")
        return f"  {' '.join(label.split()):{_LABEL - 1}} {first}\n{textwrap.indent(rest, ' ' * (_LABEL + 2))}".rstrip()


def _facts(call: Row) -> str:
    facts = [str(call["model"])]
    if call["prompt_tokens"] is not None:
        facts.append(f"{call['prompt_tokens']:,} tokens in, {call['completion_tokens'] or 0:,} out")
    if call["dollars"] is not None:
        facts.append(f"${call['dollars']:.6f}")
    if call["status"] != OK:
        facts.append(f"failed as {call['status']}")
    elif call["replayed"] is not None:
        facts.append("replayed" if call["replayed"] else "bought")
    return ", ".join(facts)


def _total(calls: Sequence[Row]) -> str:
    if not calls:
        return "No call is recorded."
    costs = [call["dollars"] for call in calls if call["reply"] is not None]
    total = f"{counted(len(calls), 'call')}, " + ("at no known price" if None in costs else f"${sum(costs):.6f}")
    if all(call["replayed"] is not None for call in calls):
        return f"{total}; {sum(call['replayed'] for call in calls):,} replayed, and counted at what they first cost."
    unordered = "" if all(call["in_order"] for call in calls) else ", nor the order of calls that were made at once"
    return f"{total}. Dollars are list prices: DVC does not carry what was paid or replayed{unordered}."
