"""`memtrial trace`, and the `dataset.ids` that goes with it."""

import gzip
import json
import os
import shlex
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from own_code import events, stages, study, write_agent, write_module
from stand_in import error, tool_call
from support import KEY, conversation, locomo_file, read_lines, sums

from memtrial.trace.packing import pack, unpack

TWO_STEPS = """
    def ingest(self, context): note("ingest"); say("Z first " + context); say("A second " + context)
    def retrieve(self, question): return [say("Z rewrite " + question), say("A search " + question)]
"""


@pytest.fixture
def run(provider):
    os.environ["OPENAI_API_KEY"] = KEY
    provider.script = lambda call: None if call.judging else f"Re: {call.prompt[:12]}"
    rows = [conversation(("Who?", "Ada"), ("What?", "cat"), ("Who?", "Ada"), turns=[f"Talk {n}"]) for n in range(2)]
    own = ["system=custom", "system._target_=mine.Agent"]
    return ["run", *locomo_file(*rows), *own, f"provider.base_url={provider.url}", "out=a"]


@pytest.fixture
def trace(memtrial):
    def of(at=0, folder="a", field="id"):
        id = read_lines(f"{folder}/answers.jsonl")[at][field]
        return json.loads(memtrial("trace", folder, id, "--json").ok().out)

    return of


def prompts(story):
    return [call["request"]["messages"][-1]["content"] for call in story["calls"]]


def column(story, name):
    return [call[name] for call in story["calls"]]


def test_a_trace_has_each_call_in_order_as_it_was_sent(memtrial, provider, judged, run, trace):
    write_agent(TWO_STEPS)
    run += [setting for setting in judged if not setting.startswith("dataset")]
    memtrial(*run, "judge.repeats=2").ok()
    shutil.rmtree(os.environ["MEMTRIAL_CACHE"])
    story = trace()
    assert column(story, "phase") == ["query", "query", "answer", "judge", "judge"]
    assert prompts(story)[:2] == ["Z rewrite Who?", "A search Who?"]
    assert set(prompts(story)) <= {call.prompt for call in provider.calls}
    assert (story["context"], column(story, "reply")[0]) == (
        ["Re: Z rewrite Wh", "Re: A search Who"],
        story["context"][0],
    )
    assert all(dollars > 0 for dollars in column(story, "dollars"))
    assert (column(story, "replayed")[:2], len(story["verdicts"])) == ([False, False], 2)
    assert prompts(trace(2)) == prompts(story), "the same question again shares its calls"
    assert [prompt[:7] for prompt in prompts(trace(field="episode"))] == ["Z first", "A secon"]
    shown = memtrial("trace", "a", story["id"]).ok().out
    assert shown.index("query call 2") < shown.index("Context: 2") < shown.index("The model") < shown.index("Verdicts:")
    memtrial("trace", "a", story["id"] + "x").refused(story["id"])


@pytest.mark.parametrize("fresh", ["true", "false"])
def test_calls_that_were_replayed_or_reused_are_shown_at_their_first_price(memtrial, run, trace, fresh):
    write_agent(TWO_STEPS)
    memtrial(*run).ok()
    first, hashes = (trace(), trace(field="episode")), sums("a")
    memtrial(*run, f"fresh={fresh}").ok()
    for before, now in zip(first, (trace(), trace(field="episode")), strict=True):
        assert now["calls"] == [call | {"replayed": True} for call in before["calls"]] != []
    assert (sums("a"), "trace" in hashes) == (hashes, False)


def test_a_question_that_failed_shows_the_calls_before_its_fault(memtrial, provider, run, trace):
    write_agent(TWO_STEPS)
    provider.script = lambda call: error(400, "context_length_exceeded") if "search What" in call.prompt else "Ada"
    assert memtrial(*run).status == 3
    assert (column(trace(1), "status"), trace(1)["status"]) == (["ok", "too_long"], "too_long")
    write_agent("def ingest(self, context): say('Before'); raise KeyError\ndef query(self, question): pass")
    assert memtrial(*run).status == 3
    assert prompts(trace(field="episode")) == ["Before"]


def test_a_tool_call_is_shown_with_its_result(memtrial, provider, run, trace):
    write_agent("""
        def query(self, question):
            body = request(question)
            message = json.loads(post("chat/completions", **body))["choices"][0]["message"]
            result = {"role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": "Found \\x1b[2J"}
            body["messages"] += [message, result]
            return json.loads(post("chat/completions", **body))["choices"][0]["message"]["content"]
    """)
    provider.script = lambda call: "Ada" if call.messages[1:] else tool_call(call, "search", {"for": "cat"})
    memtrial(*run, "dataset.limit=1").ok()
    (call,) = (story := trace())["calls"][0]["tool_calls"]
    assert (call["name"], call["arguments"], call["result"]) == ("search", '{"for": "cat"}', "Found \x1b[2J")
    shown = memtrial("trace", "a", story["id"]).ok().out
    assert (shown.count("Found"), "\x1b" in shown) == (1, False)


def test_the_calls_of_a_users_model_go_to_the_questions_id(memtrial, run, trace):
    write_module("""
        from openai import OpenAI
        from memtrial import Model
        from memtrial.llm.messages import Outcome
        class Own(Model):
            async def answer(self, question, context, prompt, ask):
                reply = OpenAI().chat.completions.create(**request(context + question))
                return Outcome("ok", reply.choices[0].message.content)
    """)
    settings = [setting for setting in run if not setting.startswith("system")]
    memtrial(*settings, "model._target_=mine.Own", "~model.lines").ok()
    assert prompts(story := trace(4)) == ["\n".join(story["context"]) + "What?"]


def test_no_secret_is_in_a_trace(memtrial, provider, run):
    write_agent("""
        def __init__(self, db_password): self.password = db_password
        def query(self, question):
            body = request(f"{self.password} {os.environ['MY_TOKEN']} {question}") | {"api_key": "sk-in-the-body"}
            return post("chat/completions", **body) and "Ada"
    """)
    os.environ["MY_TOKEN"] = "tok-0123456789abcdef"
    provider.script = lambda call: f"{KEY} {call.prompt}"
    memtrial(*run, "+system.db_password=hunter2").ok()
    stored = gzip.decompress(Path("a/trace.jsonl.gz").read_bytes()).decode()
    assert "Who?" in stored
    assert not [secret for secret in ("hunter2", "tok-0123", "sk-in-the-body", KEY) if secret in stored]


def test_a_shared_context_is_stored_once_and_shown_shortened(memtrial, paid, trace):
    write_agent("def query(self, question): return say(question + self.notes[0] + question)")
    for system, copies in ((["system=custom", "system._target_=mine.Agent", *paid[1:]], 1), (paid, 0)):
        memtrial("run", *system, "out=a").ok()
        (prompt,) = prompts(story := trace())
        middle = max(prompt.splitlines()[40:60], key=len)
        assert gzip.decompress(Path("a/trace.jsonl.gz").read_bytes()).decode().count(middle) <= 2 * copies
        short, full = (memtrial("trace", "a", story["id"], *flag).ok().out for flag in ([], ["--full"]))
        assert (middle in short, middle in full) == (False, True)


def test_dvc_carries_the_same_trace_from_every_build(memtrial, provider, run, trace):
    write_agent(f"""{TWO_STEPS}
    def ingest(self, context):
        from concurrent.futures import ThreadPoolExecutor
        list(ThreadPoolExecutor(4).map(say, [context + str(n) for n in range(8)]))
    """)
    provider.script = lambda call: __import__("time").sleep(0.03) or "Ada"
    built = []
    for lost in ([], ["results"], [os.environ["MEMTRIAL_CACHE"]], ["results", os.environ["MEMTRIAL_CACHE"]]):
        for folder in lost:
            shutil.rmtree(folder)
        study(provider, model="gpt-4o-mini")
        stages(memtrial)
        built.append(Path("results/runs/a/answer-replies.jsonl").read_text())
    assert len(set(built)) == 1
    assert column(before := trace(folder="results/runs/a"), "replayed") == [False] * 3
    Path("results/runs/a/usage.json").unlink()  # as after dvc pull
    pulled = trace(folder="results/runs/a")
    assert (prompts(pulled), column(pulled, "replayed")) == (prompts(before), [None] * 3)
    assert column(pulled, "dollars") == pytest.approx(column(before, "dollars"))


def test_merged_shards_keep_their_traces(memtrial, paid, trace):
    memtrial("run", "-m", *paid, "shard=0,1", "shards=2", "out=parts").ok()
    memtrial("merge", "parts", "--out", "a").ok()
    assert [column(trace(at), "phase") for at in (0, -1)] == [["answer"]] * 2


def test_each_example_comes_with_a_command_that_works(memtrial, shared_run):
    shared_run("system=bm25", "out=base")
    shared_run("system=none", "out=a b")
    write_module("def grade(question, answer, golds): return 0")
    memtrial("run", "system=bm25", "dataset.limit=14", "judge=custom", "judge._target_=mine.grade", "out=wrong").ok()
    for command in (["diagnose", "a b"], ["compare", "a b", "base"], ["audit", "wrong"]):
        lines = [line for line in memtrial(*command).ok().out.splitlines() if "memtrial trace" in line]
        assert "No call is recorded" in memtrial(*shlex.split(lines[0])[1:]).ok().out


@given(st.lists(st.text('ab\n\\n. },"é', max_size=300), max_size=12))
def test_a_request_comes_back_whole(pieces):
    request, texts = {"messages": ["".join(pieces) * 3, *pieces]}, {}
    assert unpack(pack(request, texts), texts, "") == request


def test_ids_ask_only_those_questions_and_ingest_only_their_episodes(memtrial, run):
    write_agent(TWO_STEPS)
    rows = [{"id": id, "context": f"Talk {id}", "question": "Who?", "answer": "Ada"} for id in ("007", "1e5", "7")]
    Path("rows.json").write_text(json.dumps(rows))
    run += ["dataset=file", "dataset.path=rows.json"]
    assert "subset" in memtrial(*run, "dataset.ids=[1e5, 007]").ok().out
    assert ([answer["id"] for answer in read_lines("a/answers.jsonl")], events()) == (["007", "1e5"], ["ingest"] * 2)
    memtrial("run", "system=recorded", "system.path=a", "dataset.ids=007", "out=b").ok()
    assert len(read_lines("b/answers.jsonl")) == 1
    memtrial(*run, "dataset.ids=[07]").refused("no question '07'", "007")
    memtrial(*run, "dataset.ids=[]").refused("dataset.ids")
    memtrial(*run, "dataset.ids=[7]", "dataset.limit=1").refused("leave out limit")
