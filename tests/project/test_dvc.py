"""The pipeline, under real git and dvc."""

import json
import os
import re
from pathlib import Path

import pytest
import yaml
from repos import commit, copy_checkout, git, start_repository
from stand_in import error
from support import KEY, ROOT, metrics, read_json, shell, sums, write_judge_prompts

BM25 = {"dataset": "synthetic", "system": "bm25"}


def dvc(*arguments):
    return shell("dvc", *arguments)


def repro(*arguments):
    """The stages that ran, but for the first, which always does."""
    return set(re.findall(r"Running stage '(.*)'", dvc("repro", *arguments).ok().out)) - {"data"}


def set_runs(**runs):
    Path("params.yaml").write_text(yaml.safe_dump({"synthetic": {"conversations": 2}, "runs": runs}))


@pytest.fixture
def clone():
    copy_checkout()


@pytest.fixture
def study(memtrial):
    """A new study. It has the stages of a clone, but not its long dvc.lock, which DVC parses again at every step."""
    memtrial("init", ".").ok()
    start_repository()


@pytest.fixture
def paid_entry(provider):
    os.environ["OPENAI_API_KEY"] = KEY
    return {**BM25, "model": "gpt-4o-mini", "set": {"provider": {"base_url": provider.url}}}


def test_a_fresh_clone_computes_offline_and_nothing_committed_is_stale(clone, memtrial):
    assert "not built" in memtrial("verify").ok().out
    result = dvc("repro")
    assert result.status == 0, f"Stale: run `make repro` and commit what it changes.\n{result.out}{result.err}"
    assert "Running stage 'answer@bm25'" in result.out
    assert git("status", "--porcelain") == "", "Stale: run `make repro` and commit what it changes."
    assert "oracle" in Path("results/report.html").read_text("utf-8")
    dvc("plots", "show").ok()
    assert "update: oracle" in Path("dvc_plots/index.html").read_text("utf-8")
    assert "oracle" in memtrial("stage", "show").ok().out
    assert json.loads(memtrial("estimate", "--json").ok().out)["calls"] == 0


@pytest.mark.dvc_scenario
def test_a_change_reruns_only_what_it_touches_and_shows_in_the_diffs(clone, paid_entry):
    # The studies on downloaded data are no part of this, and DVC would parse their long lock again at every step.
    pipeline = yaml.safe_load(Path("dvc.yaml").read_text())
    pipeline["stages"] = {name: stage for name, stage in pipeline["stages"].items() if "the pins" not in str(stage)}
    Path("dvc.yaml").write_text(yaml.safe_dump(pipeline))
    Path("dvc.lock").unlink()
    set_runs(bm25=BM25, **{"llm-4.1": paid_entry})
    repro()
    commit()
    set_runs(bm25={**BM25, "set": {"system": {"top_k": 1}}}, **{"llm-4.1": paid_entry})
    assert repro() == {"compose", "answer@bm25", "judge@bm25", "aggregate@bm25", "tables", "report"}
    commit()
    for diff, line in (("metrics", r"bm25.json +score +0\.\d+ +0\.\d+"), ("params", r"answer.system.top_k +10 +1")):
        shown = dvc(diff, "diff", "HEAD~1").ok().out
        assert re.search(line, shown), shown
        assert len(shown.splitlines()) < 12
    drawn = json.loads(dvc("plots", "diff", "HEAD~1", "--json").ok().out)["data"]["results/plots/scores.json"][0]
    scores = {row["rev"]: row["score"] for row in drawn["content"]["data"]["values"] if row["run"] == "bm25"}
    assert scores["HEAD~1"] > scores["workspace"] == round(100 * metrics("results/runs/bm25")["score"], 2)

    Path("conf/prompt/plain.txt").write_text("Briefly.\n{context}\nQuestion: {question}")
    assert repro() == {"compose", "answer@llm-4.1", "judge@llm-4.1", "aggregate@llm-4.1", "tables", "report"}
    set_runs(
        bm25={**BM25, "set": {"system": {"top_k": 1}}}, **{"llm-4.1": {**paid_entry, "budget": 9, "concurrency": 2}}
    )
    assert repro() == {"compose"}


@pytest.mark.dvc_scenario
def test_experiments_change_and_add_runs(study):
    set_runs(a=BM25)
    repro("aggregate@a")
    commit()
    dvc("exp", "run", "-S", "runs.a.system=oracle", "-S", "+runs.b={system:none}").ok()
    assert (metrics("results/runs/a")["score"], metrics("results/runs/b")["score"]) == (1, 0)
    assert "results/metrics/a.json" in dvc("metrics", "diff").ok().out
    refused = dvc("exp", "run", "-S", "+runs.b.judge.repeats=1")
    assert "under `set`" in refused.err
    assert (refused.status, "memtrial stage data, exited with 2" in refused.err) == (255, True)


@pytest.mark.dvc_scenario
def test_a_colleague_with_no_key_and_no_cache_gets_the_same_hashes(study, paid_entry, provider, tmp_path):
    write_judge_prompts(Path("conf"))
    prompts = {f"{role}_prompt": {"file": f"{role}.txt"} for role in ("system", "user")}
    set_runs(a={**paid_entry, "judge": "locomo", "set": {**paid_entry["set"], "judge": prompts}})
    provider.script = lambda call: None if call.judging else f"Never the same twice: {call.number}"
    dvc("remote", "add", "--default", "store", tmp_path / "remote").ok()
    repro()
    commit()
    dvc("push").ok()
    original = sums("results/runs/a")

    git("clone", "--quiet", ".", tmp_path / "colleague")
    os.chdir(tmp_path / "colleague")
    del os.environ["OPENAI_API_KEY"]
    os.environ["MEMTRIAL_CACHE"] = str(tmp_path / "empty")
    provider.reset()
    dvc("pull").ok()
    shell("sha256sum", "-c", "SHA256SUMS", cwd="results/runs/a").ok()
    assert {"answer@a", "judge@a"} <= repro("-f")
    assert (sums("results/runs/a"), provider.calls, git("status", "--porcelain")) == (original, [], "")


@pytest.mark.dvc_scenario
def test_an_incomplete_stage_fails_unless_allowed(study, paid_entry, provider):
    set_runs(a=paid_entry)
    stopped = shell("dvc", "repro", env=os.environ | {"MEMTRIAL_NO_CALLS": "1"})
    assert "MEMTRIAL_NO_CALLS=1" in stopped.err
    assert (stopped.status, "memtrial stage answer a, exited with 3" in stopped.err) == (255, True)
    assert not provider.calls, "`make repro` never spends"
    provider.script = lambda call: error(400, "strange") if call.prompt == provider.calls[0].prompt else None
    assert "1 question failed" in dvc("repro").err
    assert "answer@a" not in yaml.safe_load(Path("dvc.lock").read_text())["stages"]
    set_runs(a={**paid_entry, "allow_failed": 1})
    repro()
    assert len(provider.calls) == 29
    assert read_json("results/metrics/a.json")["failed"] == 1
    assert "1 of 28 questions failed" in Path("results/tables/overall.md").read_text("utf-8")
    set_runs(a=paid_entry)
    assert "more than allow_failed" in dvc("repro").err


@pytest.mark.dvc_scenario
def test_editing_an_agent_or_what_it_imports_reruns_it(study):
    Path("mine.py").write_text("from helper import Agent")
    Path("helper.py").write_text((ROOT / "examples/keyword_agent.py").read_text().replace("KeywordAgent", "Agent"))
    set_runs(a={"system": "custom", "set": {"system": {"_target_": "mine.Agent", "keep": 2}}})
    repro()
    assert repro() == set()
    assert metrics("results/runs/a")["score"] > 0
    Path("helper.py").write_text(Path("helper.py").read_text().replace('"\\n".join(self.retrieve(question))', '"?"'))
    assert "answer@a" in repro("aggregate@a")
    assert metrics("results/runs/a")["score"] == 0


def test_a_runs_budget_covers_both_its_stages(memtrial, paid_entry, provider):
    write_judge_prompts(Path())
    price = {"input": 0, "output": 2000, "longest_output": 5}  # a cent a call
    judge = {"price": price, **{f"{role}_prompt": {"file": f"{role}.txt"} for role in ("system", "user")}}
    options = {**paid_entry["set"], "judge": judge, "model": {"price": price}}
    set_runs(a={**paid_entry, "judge": "locomo", "budget": 0.305, "set": options})
    statuses = [memtrial("stage", *stage.split()).status for stage in ("data", "compose", "answer a", "judge a")]
    assert (statuses, len(provider.calls)) == ([0, 0, 0, 3], 30)
    memtrial("stage", "judge", "a")
    assert len(provider.calls) == 60, "a later command has the budget anew"


def test_a_stage_refuses_settings_that_moved_behind_dvcs_back(memtrial, provider):
    set_runs(a={**BM25, "model": "gpt-4o-mini"})
    memtrial("stage", "data").ok()
    memtrial("stage", "compose").ok()
    os.environ.update(OPENAI_BASE_URL=provider.url, OPENAI_API_KEY=KEY)
    memtrial("stage", "answer", "a").refused("provider differs", "compose")


@pytest.mark.parametrize(
    ("runs", "phrases"),
    [
        ({}, ["needs `runs`"]),
        ({"a b": BM25}, ["letters, digits"]),
        ({"a": "bm25"}, ["run a", "mapping"]),
        ({"a": {"system": "bm26"}}, ["run a", "bm25"]),
        ({"a": {"judge": {"repeats": 1}}}, ["run a", "under `set`"]),
        ({"a": {"out": "x"}}, ["ignored"]),
    ],
)
def test_a_bad_entry_in_params_is_named(memtrial, runs, phrases):
    set_runs(**runs)
    memtrial("stage", "compose").refused("params.yaml", *phrases)
