"""Tables and methods.md say whose answers they show, on which data, and what was not measured."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from result_files import scored_run
from support import ROOT, shell, stand_in_pin

from memtrial.config.compose import Composer
from memtrial.protocols import benchmark_of


def text(name):
    return Path("t", name).read_text("utf-8")


@pytest.mark.parametrize("named", [[], ["--system", "Mem0"]])
def test_two_imports_are_never_trials_of_one_row(memtrial, named):
    scored_run(memtrial, "a", [[1, 1], [1, 1]], *named)
    scored_run(memtrial, "b", [[1, 0], [0, 0]], *named)
    memtrial("tables", "a", "b", "--rows", "system", "--out", "t").ok()
    scores = [line.split("|")[2].strip() for line in text("main.md").splitlines() if line.startswith("|")][2:]
    assert (scores, "trials" in text("main.md") + text("methods.md")) == (["100.0", "25.0"], False)


def test_the_methods_say_whose_answers_were_judged_again(memtrial):
    scored_run(memtrial, "mem0", [[1, 0]], "--system", "Mem0", "--model", "gpt-4.1-mini", "--run-by", "EverMind")
    scored_run(memtrial, "zep", [[1, 1]], "--system", "Zep")
    for name in ("mem0", "zep"):
        memtrial("run", "system=recorded", f"system.path={name}", f"out=judged/{name}").ok()
    memtrial("tables", "judged", "--rows", "system", "--out", "t").ok()
    said = text("methods.md")
    assert "We evaluated" not in said
    assert "answers of Mem0 were published by EverMind, not produced by us; we judged them again" in said
    assert "Mem0 answered directly, using gpt-4.1-mini, while Zep answered directly, using a model that is not" in said


def test_a_name_stays_text_for_pandoc(memtrial):
    scored_run(memtrial, "a", [[1, 0]], "--system", "x^2^ at $1", "--model", "@cf/baai/bge for 2$ recall@5")
    memtrial("tables", "a", "--rows", "system", "--out", "t").ok()
    assert r"x\^2\^ at \$1" in text("methods.md")
    assert r"\@cf/baai/bge for 2\$ recall@5" in text("methods.md")
    if shutil.which("pandoc"):
        tree = shell("pandoc", "--to=native", "t/methods.md").ok().out
        assert (tree.count("citationId"), "Superscript" in tree, "Math" in tree) == (1, False, False)


def test_every_output_names_the_variant(memtrial):
    row = {"question_id": "q", "question_type": "multi-session", "question": "Where?", "answer": "Oslo"}
    row |= {"haystack_session_ids": ["s"], "haystack_dates": ["2023/05/20 (Sat) 02:21"]}
    row |= {"haystack_sessions": [[{"role": "user", "content": "In Oslo."}]]}
    pin = stand_in_pin("dataset.upstream.oracle", json.dumps([row]), "json")
    memtrial("run", "dataset=longmemeval", "dataset.variant=oracle", *pin, "out=a").ok()
    memtrial("tables", "a", "--rows", "system", "--out", "t").ok()
    assert "variant: oracle" in Path("a/config.yaml").read_text()
    for name in ("overall.md", "categories.md", "main.md", "methods.md"):
        assert "longmemeval (oracle)" in text(name), name


def test_a_pinned_variant_is_known_by_its_hash():
    pins = yaml.safe_load((ROOT / "conf/dataset/longmemeval.yaml").read_text())["upstream"]
    assert [benchmark_of("longmemeval").variant_of(pin) for pin in pins.values()] == ["s", "m", "oracle"]
    beam = Composer().run(["dataset=beam", "dataset.conversations=2"]).dataset.record()
    assert benchmark_of("beam").variant_of(beam) == "100K, first 2 conversations"


def test_latency_is_from_question_to_answer_for_a_built_in_system_too(memtrial):
    memtrial("run", "system=bm25", "dataset.limit=5", "out=a").ok()
    memtrial("tables", "a", "--columns", "run,latency_p50", "--out", "t").ok()
    seconds = json.loads(Path("a/usage.json").read_text())["latency"]["p50"]
    assert f" {1000 * seconds:,.1f} |" in text("overall.md")


def test_a_phase_with_no_routed_call_is_not_a_measured_zero(memtrial, paid):
    Path("agent.py").write_text("""
import openai
class Agent:
    def reset(self): pass
    def ingest(self, context): pass
    def query(self, question):
        messages = [{"role": "user", "content": question}]
        reply = openai.OpenAI().chat.completions.create(model="gpt-4o-mini", messages=messages)
        return reply.choices[0].message.content
""")
    memtrial("run", *paid[1:], "dataset.limit=2", "system=custom", "system._target_=agent.Agent", "out=a").ok()
    memtrial("tables", "a", "--columns", "run,ingest_dollars,dollars", "--rows", "system", "--out", "t").ok()
    assert "| no calls seen | ≥ 0.0" in text("overall.md")
    assert "≥ marks a lower bound" in text("main.md")
