from pathlib import Path

import pytest
import yaml
from own_code import answers, events, statuses, write_module
from stand_in import tool_call
from support import metrics, read_lines
from tool_model import play, results

MINE = ["system=custom", "system._target_=mine.Agent"]
RETRIEVER = """
class Agent:
    def reset(self): pass
    def ingest(self, context, turns): self.turns = turns
    def retrieve(self, question):
        note(question)
        return [{"text": turn.text, "sources": [turn.id]} for turn in self.turns if question in turn.text]
"""


@pytest.mark.parametrize("system", ["bm25", "dense_api"])
def test_the_model_searches_with_queries_of_its_own(run, provider, system):
    provider.script = lambda call: None if call.embedding else play(call)
    run(f"system={system}", "system.top_k=1", "searches=2").ok()
    assert "Quill" in answers()[0] and "Marsh" in answers()[2]
    assert metrics("a")["evidence_recall"]["score"] == 1
    assert metrics("a")["system_tokens"]["query"]["gpt-4o-mini"]["calls"] == 6
    recorded = yaml.safe_load(Path("a/config.yaml").read_text())["system"]
    assert (recorded["name"], recorded["top_k"], recorded["searches"]) == (system, 1, 2)


def test_no_more_searches_reach_a_users_retriever_than_are_allowed(run, provider, write_rows):
    write_module(RETRIEVER)
    write_rows(("ada", "Who?", "Quill", "0"))
    queries = [{"query": word} for word in ("", "dentist", "parrot", "café")]
    provider.script = lambda call: "Quill" if results(call) else tool_call(call, "search_memory", *queries)
    for _ in range(2):  # since a user's code runs every time
        run(*MINE, "searches=2").ok()
        assert events() == ["dentist", "parrot"]
    assert provider.calls[-1].body["tool_choice"] == "none"
    assert read_lines("a/contexts.jsonl")[0]["sources"] == [["0"], ["2"]]


@pytest.mark.parametrize(("body", "status"), [("raise KeyError", "system_error"), ("return None", "empty")])
def test_a_retriever_that_fails_is_a_status(run, body, status):
    write_module(RETRIEVER.replace("note(question)", body))
    assert run(*MINE, "searches=2").status == 3
    assert set(statuses()) == {status}


def test_a_sweep_sets_one_search_beside_the_usual_reading(memtrial, settings, provider):
    done = memtrial("run", "-m", *settings, "system=bm25", "searches=null,1", "out=s").ok()
    assert "Tool calls" in done.out
    assert sum("tools" in call.body for call in provider.calls) == 5  # two episodes start with the same request


@pytest.mark.parametrize("system", ["files", "oracle"])
def test_a_system_that_cannot_be_searched_is_refused(run, system):
    run(f"system={system}", "searches=2").refused("searches needs a system that retrieves")
