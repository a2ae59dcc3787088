"""Gathers from a run folder all that happened to one question, or to one episode."""

import difflib
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from memtrial.analysis.cost import list_price
from memtrial.errors import UsageError
from memtrial.llm.messages import Phase
from memtrial.records import Answer
from memtrial.results.run_folder import CONTEXTS, RunFolder
from memtrial.trace import files
from memtrial.trace.files import Row
from memtrial.trace.messages import messages_of
from memtrial.trace.packing import ids_in, unpack

_NOT_RECORDED = "Calls were made that this folder does not hold. A run records them, unless it reuses older outputs"


def story(run: RunFolder, id: str, *, episode: bool = False) -> Row:
    """Return what `memtrial trace --json` prints. An id that a question and an episode share is the question's."""
    if not episode and (answer := next((answer for answer in run.answers if answer.id == id), None)):
        return _of_question(run, answer)
    if answers := [answer for answer in run.answers if answer.episode == id]:
        return _of_episode(run, answers)
    ids = list(dict.fromkeys(each for a in run.answers for each in (a.episode, a.id)[: 1 if episode else 2]))
    near = ", ".join(difflib.get_close_matches(id, ids) or ids[:3])
    raise UsageError(f"{run.named} has no {'' if episode else 'question or '}episode {id!r}. It has such as: {near}.")


def _of_question(run: RunFolder, answer: Answer) -> Row:
    line, scores = _contexts_line(run, answer.episode), [score for score in run.scores if score.id == answer.id]
    known = line and answer.context is not None
    passages = [line["passages"][at] for at in line["contexts"][answer.context]] if known else None
    lacking = f"[the context, which is in {CONTEXTS}]"
    calls = _calls(run, "question", answer.id, lacking if passages is None else "\n".join(passages))
    called = answer.model or answer.query_tokens or any(score.model for score in scores)
    phases = {call["phase"] for call in calls}
    unseen = (called and not calls) or (answer.query_tokens and phases.isdisjoint(("query", "answer")))
    return {
        **{name: getattr(answer, name) for name in ("id", "episode", "category", "question", "golds")},
        "calls": calls,
        "context": passages,
        "answer": answer.answer,
        "status": answer.status,
        "verdicts": [{"repeat": score.repeat, "score": score.score, "status": score.status} for score in scores],
        "notes": [f"{_NOT_RECORDED}: repeat it with fresh=true."] if unseen else [],
    }


def _of_episode(run: RunFolder, answers: Sequence[Answer]) -> Row:
    line, calls = _contexts_line(run, episode := answers[0].episode), _calls(run, "episode", episode, "")
    return {
        "episode": episode,
        "questions": [answer.id for answer in answers],
        "calls": calls,
        "memories": line.get("memories"),
        "notes": [f"{_NOT_RECORDED}: repeat it with fresh=true."] if line.get("ingest_tokens") and not calls else [],
    }


def _contexts_line(run: RunFolder, episode: str) -> Row:
    lines = run.context_lines() if (run.path / CONTEXTS).is_file() else ()
    return next((line for line in lines if line["episode"] == episode), {})


def _calls(run: RunFolder, kind: str, id: str, context: str) -> list[Row]:
    steps = [row for row in files.rows_of(run) if row.get(kind) == id]
    steps.sort(key=lambda step: get_args(Phase).index(step["phase"]))
    named = {name for step in steps for call in step["calls"] for name in ids_in(call["request"])}
    texts = {row["id"]: row["text"] for row in files.rows_of(run) if row.get("id") in named}
    return [call for step in steps for call in _with_results(list(_of_step(run, step, texts, context)))]


def _of_step(run: RunFolder, step: Row, texts: dict[str, str], context: str) -> Iterator[Row]:
    """Yield a step's calls. Where the folder does not say how they were paid for, their dollars are list prices."""
    paid: Sequence[Any] = files.paid_from_text(step["paid"]) or [(at, None, None) for at in range(len(step["calls"]))]
    for index, replayed, dollars in paid:
        call = step["calls"][index]
        request = unpack(call["request"], texts, context)
        model, tokens = request.get("model"), (call.get("prompt_tokens"), call.get("completion_tokens"))
        if replayed is None and None not in tokens:
            dollars = list_price(run, model, *tokens)
        yield {
            "phase": step["phase"],
            "route": call["route"],
            "model": call.get("model") or model,
            "request": request,
            "status": call["status"],
            "reply": call.get("reply"),
            "tool_calls": [dict(zip(("id", "name", "arguments"), c, strict=True)) for c in call.get("tool_calls", ())],
            "prompt_tokens": tokens[0],
            "completion_tokens": tokens[1],
            "dollars": dollars,
            "replayed": replayed,
            "in_order": replayed is not None or not step.get("at_once"),
        }


def _with_results(calls: list[Row]) -> list[Row]:
    """Give each tool call its result, which a later request holds. Some servers use an id again in each reply."""
    results: dict[str | None, str] = {}
    for call in reversed(calls):
        for tool_call in call["tool_calls"]:
            tool_call["result"] = results.get(tool_call["id"])
        results |= {said.call_id: said.text for said in messages_of(call["request"]) if said.call_id}
    return calls
