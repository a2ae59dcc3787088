import json
import os
from pathlib import Path

import pytest
from own_code import answers, statuses
from stand_in import completion, error, tool_call
from support import ROOT, metrics, read_json, read_lines, sums
from tool_model import play, question, results

FILES = "system=files"


def context_of(index, episode=0):
    line = read_lines("a/contexts.jsonl")[episode]
    return [line["passages"][number] for number in line["contexts"][index]]


def test_what_the_tools_returned_is_the_context(run, memtrial):
    run(FILES).ok()
    first = read_lines("a/answers.jsonl")[0]
    found = "001_2023-05-08.txt:1: user: My dentist is Dr. Quill."
    assert first["answer"] == found
    assert context_of(first["context"]) == [found]
    assert [(call["step"], call["tool"], call["arguments"]) for call in first["tool_calls"]] == [
        (1, "search_files", '{"query": "dentist"}'),
        (1, "search_files", '{"query": "Who"}'),
    ]
    assert [context_of(call["context"]) for call in first["tool_calls"]] == [[found], []]
    assert metrics("a")["evidence_recall"]["score"] == 1
    assert metrics("a")["lengths"]["mean_tool_calls"] == pytest.approx(5 / 3)
    assert metrics("a")["system_tokens"]["query"]["gpt-4o-mini"]["calls"] == 6
    memtrial("tables", "a", "--out", "t").ok()
    assert "Tool calls" in Path("t/overall.md").read_text()


def test_a_second_run_buys_nothing_and_gives_the_same_bytes(run, provider):
    run(FILES).ok()
    before, calls = sums("a"), len(provider.calls)
    run(FILES, "fresh=true", "system.workers=1", "system.concurrency=1").ok()
    assert (sums("a"), len(provider.calls)) == (before, calls)


@pytest.mark.parametrize("change", ["model.temperature=1", "context.max_tokens=5", "model.name=gpt-4.1-mini", "prompt"])
def test_no_output_is_reused_under_other_terms(run, change):
    run(FILES).ok()
    if change == "prompt":
        Path("conf/agent").mkdir(parents=True)
        Path("conf/agent/answer.txt").write_text("Look it up.\nQuestion: {question}")
    run(FILES, *[change] * ("=" in change)).ok()
    assert read_json("a/usage.json")["system"]["reused_outputs"] == 0


def test_a_run_resumes_at_the_step_that_failed(run, provider):
    provider.script = lambda call: error(401, "invalid_api_key") if results(call) else play(call)
    assert run(FILES).status == 3
    bought = {call.text for call in provider.calls if not results(call)}
    provider.reset()
    provider.script = play
    run(FILES).ok()
    assert bought and not bought & {call.text for call in provider.calls}


def test_the_budget_and_no_calls_cover_the_loop(run, provider):
    assert run(FILES, "budget=0.000001").status in (2, 3)
    os.environ["MEMTRIAL_NO_CALLS"] = "1"
    assert run(FILES).status == 3
    assert not provider.calls


@pytest.mark.parametrize(
    ("name", "written", "complaint"),
    [
        ("search_files", "{not json", "not JSON"),
        ("search_files", "[1]", "JSON object"),
        ("search_files", '{"words": "x"}', "query"),
        ("read_file", '{"path": "../../etc/passwd"}', "no file"),
        ("shell", "{}", "no tool 'shell'"),
    ],
)
def test_a_bad_call_goes_back_to_the_model(run, provider, name, written, complaint):
    def script(call):
        if not results(call):
            reply = tool_call(call, name, {})
            reply.body["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = written
            return reply
        return tool_call(call, "list_files", {}) if len(results(call)) == 1 else results(call)[0]

    provider.script = script
    run(FILES).ok()
    assert all(answer.startswith("Error: ") and complaint in answer for answer in answers())
    assert complaint in read_lines("a/answers.jsonl")[0]["tool_calls"][0]["error"]


@pytest.mark.parametrize(
    ("script", "status"),
    [
        (lambda call: "Not mentioned.", "no_tool_call"),
        (lambda call: '<tool_call>{"name": "search_files", "arguments": {}}</tool_call>', "calls_as_text"),
        (lambda call: '```json\n{"name": "search_files", "arguments": {"query": "x"}}\n```', "calls_as_text"),
        (lambda call: 'search_files(query="dentist")', "calls_as_text"),
        (lambda call: "<function=read_file>" if results(call) else play(call), "calls_as_text"),
        (lambda call: "Not mentioned." if results(call) else tool_call(call, "read_file", {}), "tool_error"),
        (lambda call: tool_call(call, "list_files", {}), "step_limit"),
    ],
)
def test_a_model_that_cannot_use_tools_gets_no_score_until_it_can(run, provider, script, status):
    provider.script = script
    assert run(FILES, "system.max_steps=2").status == 3
    assert (set(statuses()), metrics("a")["score"]) == ({status}, None)
    provider.script = lambda call: tool_call(call, "list_files", {}) if len(results(call)) < 2 else "Quill"
    run(FILES, "system.max_steps=2").ok()


def test_a_model_that_never_calls_a_tool_stops_the_run(memtrial, paid, provider):
    provider.script = lambda call: "Not mentioned."
    done = memtrial("run", *paid, FILES, "out=a", "system.workers=1", "system.concurrency=1")
    assert done.status == 3 and "has made no tool call in 10 tries" in done.err
    assert len(provider.calls) == 20


def test_a_reminder_is_enough_for_a_model_that_forgot_to_look(run, provider):
    provider.script = lambda call: "Not mentioned." if len(call.messages) == 1 else play(call)
    run(FILES).ok()
    assert "Quill" in answers()[0]


def test_at_the_limit_of_steps_the_model_must_answer(run, provider):
    provider.script = lambda call: "Quill" if "tool_choice" in call.body else tool_call(call, "list_files", {})
    run(FILES, "system.max_steps=3").ok()
    assert metrics("a")["lengths"]["mean_tool_calls"] == 3


@pytest.mark.parametrize(("limit", "passages"), [("max_tokens=12", 2), ("max_memories=3", 3)])
def test_a_limit_on_the_context_covers_all_results_together(run, provider, write_rows, limit, passages):
    write_rows(("ada", "Which café?", "Zinc", "1"))
    reading = {"path": "001_2023-05-08.txt"}
    provider.script = lambda call: "x" if results(call) else tool_call(call, "read_file", *[reading] * 3)
    run(FILES, f"context.{limit}").ok()
    (answer,) = read_lines("a/answers.jsonl")
    sent = results(provider.calls[-1])
    assert answer["passages"] == passages
    assert answer["evidence_recall"] == (0 if "tokens" in limit else 1)
    assert [line for text in sent for line in text.splitlines() if line[0] != "("] == context_of(answer["context"])


def test_a_leak_counts_although_a_limit_kept_it_from_the_model(memtrial, paid, provider):
    provider.script = lambda call: "x" if results(call) else tool_call(call, "search_memory", {"query": question(call)})
    settings = [*paid[:2], "dataset=probes", "dataset.path=logs.json", "system=full_context", "searches=1"]
    talk = [{"role": ("user", "assistant")[n % 2], "content": f"Message {n}."} for n in range(40)]
    Path("logs.json").write_text(json.dumps([{"user_id": "ada", "messages": talk}]))
    memtrial("run", *settings, "dataset.isolation=false", "context.max_tokens=1", "out=a").ok()
    assert metrics("a")["leaks"]["values"]["forget"] > 0


def test_each_step_marks_the_steps_before_it_for_the_providers_cache(run, provider):
    run(FILES, "model=gpt-6-luna").ok()
    assert all("prompt_cache_breakpoint" in str(call.messages[-1]) for call in provider.calls)


def test_long_tool_descriptions_are_a_prefix_that_all_questions_share(run, provider):
    Path("conf/agent").mkdir(parents=True)
    tools = (ROOT / "conf/agent/files.yaml").read_text().replace("Read a file", "Read a file" + " well" * 1000)
    Path("conf/agent/files.yaml").write_text(tools)
    run(FILES, "model=gpt-6-luna").ok()
    shared = [call.messages[0]["content"][0] for call in provider.calls]
    assert all(part["text"].endswith("Question: ") and "prompt_cache_breakpoint" in part for part in shared)


@pytest.mark.parametrize(
    ("route", "options"),
    [("responses", ["model=gpt-6-luna", "model.reasoning_effort=low"]), ("messages", ["provider=anthropic"])],
)
def test_the_loop_runs_on_the_other_wire_formats(run, provider, route, options):
    os.environ["ANTHROPIC_API_KEY"] = "none"
    provider.script = lambda call: "Quill" if "(lines: " in call.text else tool_call(call, "list_files", {})
    run(FILES, "system.max_steps=1", *options).ok()
    assert ({call.route for call in provider.calls}, answers()) == ({route}, ["Quill"] * 3)


def test_an_answer_that_was_cut_off_says_so(run, provider):
    provider.script = lambda call: completion(call, "Dr. Qu", "length") if results(call) else play(call)
    run(FILES).ok()
    assert metrics("a")["lengths"]["cut_off_answers"] == 3


def test_choices_that_would_be_ignored_are_refused(run):
    run(FILES, "model=extractive").refused("system=files needs an LLM")
    run(FILES, "prompt=bare", "prompt.file=prompt/plain.txt").refused("`prompt` would be ignored")


def test_the_trace_shows_each_call_with_its_result_also_of_a_question_that_failed(run, memtrial, provider):
    provider.script = lambda call: "<tool_call>" if results(call) and "café" in question(call) else play(call)
    assert run("system=notes").status == 3
    answered, failed, _ = (answer["id"] for answer in read_lines("a/answers.jsonl"))
    assert "/memories/part" in memtrial("trace", "a", failed).ok().out
    calls = json.loads(memtrial("trace", "a", answered, "--json").ok().out)["calls"]
    assert [call["phase"] for call in calls] == ["query"] * 3
    assert "Quill" in json.dumps(calls[-1]["request"])
