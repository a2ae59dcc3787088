"""The Python calls that MASBench's users know."""

import asyncio
import json
import os
import re
import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
from stand_in import error
from support import KEY, bench_file, episode, metrics, read_json

import memtrial as package
from memtrial import MemoryAgentBench, MemtrialError, evaluate_exact_match, evaluate_recall_at_5, evaluate_summary_match


@pytest.fixture(autouse=True)
def judge(provider, sandbox):
    def grade(call):
        pairs = re.findall("Gold answer: (.*)\nGenerated answer: (.*)", call.prompt)
        return json.dumps([{"item": n, "label": "CORRECT" if g in a else "WRONG"} for n, (g, a) in enumerate(pairs, 1)])

    provider.script = grade
    os.environ.update(OPENAI_API_KEY=KEY, OPENAI_BASE_URL=provider.url)


@pytest.fixture
def bench():
    rows = [
        episode("ruler_qa1", ("Sky?", "green"), ("Sea?", "red")),
        episode("eventqa", ("Sky?", "grey"), context="grey"),
    ]
    return MemoryAgentBench(split="Accurate_Retrieval", overrides=[bench_file(*rows)[1], "system.query_timeout=1"])


class Echo:
    stuck_on = None

    def __init__(self, setting=0):
        self.setting, self.ingested = setting, []
        self.bound_to_this_thread = sqlite3.connect(":memory:")

    def reset(self):
        self.bound_to_this_thread.execute("SELECT 1")

    def ingest(self, context):
        self.ingested.append(context)

    def query(self, question):
        time.sleep(600 if question == self.stuck_on else 0)
        return self.ingested[-1]


class AsyncEcho(Echo):
    async def query(self, question):
        await asyncio.sleep(600 if question == self.stuck_on else 0)
        return [self.ingested[-1]]


@pytest.mark.parametrize("kind", [Echo, AsyncEcho])
def test_evaluate_agent_inside_a_running_loop(bench, kind, memtrial, capsys):
    async def notebook_cell():
        return bench.evaluate_agent(kind(), system_name="mine", verbose=True)

    result = asyncio.run(notebook_cell())
    assert "Split-local: mine 75.00" in capsys.readouterr().out
    assert re.fullmatch(r"results/memory/mine_Accurate_Retrieval_\d{8}_\d{6}\.json", result["path"])
    assert (result["overall"], result["category_avg"], result["complete"]) == (0.75, {"AR": 0.75}, True)
    last = read_json(result["path"])["results"][-1]
    assert last.pop("session_time_sec") >= 0
    assert last == {
        "system": "mine",
        "split": "Accurate_Retrieval",
        "session_id": "2",
        "category": "AR",
        "subtask": "EventQA",
        "question": "Sky?",
        "system_answer": ["grey"],
        "gold_answer": ["grey"],
        "score": 1.0,
    }
    memtrial("verify", result["run_folder"]).ok()
    memtrial("export", result["run_folder"], "--format", "masbench", "--out", "again.json").ok()
    assert read_json("again.json") == read_json(result["path"])


@pytest.mark.parametrize("kind", [Echo, AsyncEcho])
def test_a_hang_is_a_status_and_only_an_unfinished_call_is_resumed(bench, kind, monkeypatch):
    with monkeypatch.context() as outage:
        outage.setattr(Echo, "stuck_on", "Sea?")
        first = bench.evaluate_agent(kind(), "mine")
    assert (first["complete"], metrics(first["run_folder"])["failures"]) == (False, {"system_timeout": 1})
    assert read_json(first["path"])["results"][1]["score"] is None
    for ingests in (1, 2):
        assert bench.evaluate_agent(agent := kind(), "mine")["complete"]
        assert len(agent.ingested) == ingests
    assert len(list(Path("results/memory").glob("*.json"))) == 3


@dataclass(slots=True)
class Search:
    top_k: int


@pytest.mark.parametrize("setting", [int, lambda k: [SimpleNamespace(search=Search(k))]], ids=["plain", "deep"])
@pytest.mark.parametrize(("top_k", "ingests"), [(1, 1), (2, 2)])
def test_only_an_agent_with_the_same_settings_inherits_answers(bench, monkeypatch, setting, top_k, ingests):
    with monkeypatch.context() as outage:
        outage.setattr(Echo, "stuck_on", "Sea?")
        bench.evaluate_agent(Echo(setting=setting(1)), "mine")
    bench.evaluate_agent(second := Echo(setting=setting(top_k)), "mine")
    assert len(second.ingested) == ingests


def test_bad_usage_raises_before_the_agent_runs(bench):
    with pytest.raises(MemtrialError, match="Conflict_Resolution"):
        MemoryAgentBench(split="AR")
    with pytest.raises(MemtrialError, match="has no reset"):
        bench.evaluate_agent(object())
    del os.environ["OPENAI_API_KEY"]
    with pytest.raises(MemtrialError, match="OPENAI_API_KEY"):
        bench.evaluate_agent(agent := Echo())
    assert not agent.ingested


def test_the_three_evaluate_functions(provider):
    pairs = [{"system": [said], "gold": ["Paris"] * 2} for said in ("in Paris", "", "Rome")]
    assert evaluate_exact_match(pairs) == evaluate_summary_match(pairs) == [1, 0, 0]
    assert len(provider.calls) == 1
    provider.script = lambda call: json.dumps({"gold_found": [1], "generated_supported": [1]})
    assert evaluate_summary_match([{"system": ["a"], "gold": ["a", "b", "c"]}]) == [0.5]
    films = [{"system": list("ABCDEF"), "gold": ["7", "Heat"]}]
    assert evaluate_recall_at_5(films, entity_mapping={"id_to_title": {"7": "up"}}) == [0.5]
    assert provider.calls[-1].prompt.strip().endswith("1. up\n2. Heat\nReply:\nA\nB\nC\nD\nE")


def test_a_failed_call_raises_and_is_never_a_zero(provider):
    provider.script = lambda call: error(402, None)
    with pytest.raises(MemtrialError, match="no credit"):
        evaluate_exact_match([{"system": ["a"], "gold": ["a"]}])


def test_the_public_surface():
    assert all(getattr(package, name) for name in package.__all__)
    assert not hasattr(package, "nothing")
