"""The published study and protocol, on the real files."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from scipy.stats import norm
from support import KEY, ROOT, SHARED, metrics, needs_mirror, needs_reference, read_json, sums

from memtrial.config.compose import Composer
from memtrial.io.sums import write_sums
from memtrial.results.published import study_names

STUDY = ROOT / "results/locomo-full-context"
COMMITTED = [name for name in study_names() if (ROOT / "results" / name).is_dir()]
EMBEDDING = ("locomo-baselines", "locomo-probes")


def expected():
    return read_json(SHARED / "expected/locomo-full-context.json")


def wilson(score, margin):
    z = norm.ppf(0.975)
    n = score * (1 - score) * (z / margin) ** 2
    centre, half = score + z**2 / (2 * n), z * (score * (1 - score) / n + z**2 / (4 * n**2)) ** 0.5
    return {"low": (centre - half) / (1 + z**2 / n), "high": (centre + half) / (1 + z**2 / n)}


def assert_agrees(found, wanted):
    for key, value in wanted.items():
        if key == "ci95":  # the reference has the t interval, whose margin gives Wilson's effective sample size
            assert_agrees(found[key], wilson(wanted["score"], (value["high"] - value["low"]) / 2))
        elif isinstance(value, dict):
            assert_agrees(found[key], value)
        else:
            assert found[key] == pytest.approx(value, abs=1e-10), key


@needs_mirror
@pytest.mark.parametrize("study", [name for name in COMMITTED if name not in EMBEDDING])
def test_a_study_rebuilds_to_what_is_committed(memtrial, mirror, study):
    shown = memtrial("reproduce", study, "--out", "a").ok().out
    for file in Path("a").rglob("SHA256SUMS"):
        assert file.read_text() == sums(ROOT / "results" / study / file.parent.relative_to("a"))
    assert ("Published hashes that match: 4." in shown) == (study == STUDY.name)


@needs_reference
def test_the_committed_metrics_agree_with_independent_values():
    for name, wanted in expected()["runs"].items():
        assert f"{wanted.pop('sha256')}  eval_results.json" in sums(STUDY / name)
        del wanted["score_without_99_faulty_golds"]
        assert_agrees(metrics(STUDY / name), wanted)


@needs_mirror
@needs_reference
def test_contexts_have_the_published_bytes(mirror):
    episodes = Composer().run(["dataset=locomo"]).dataset.episodes()
    texts = {episode.id: episode.history.text for episode in episodes}
    found = {id: {"sha256": hashlib.sha256(t.encode()).hexdigest(), "words": len(t.split())} for id, t in texts.items()}
    assert found == expected()["contexts"]


def test_verify_holds_a_resealed_result_to_the_published_hash(memtrial):
    folder = Path(shutil.copytree(STUDY / "gpt-4o-mini-cot", "a"))
    memtrial("verify").ok()
    (folder / "eval_results.json").write_text("{}")
    write_sums(folder, ["config.yaml", "metrics.json", "eval_results.json"])
    result = memtrial("verify")
    assert (result.status, "but published as 08212320" in result.out) == (1, True)


def test_without_the_pinned_files_the_study_is_refused_or_shown_as_committed(memtrial):
    memtrial("reproduce", STUDY.name, "--out", "a").refused("MEMTRIAL_MIRROR")
    memtrial("reproduce", "nope").refused(STUDY.name)
    shutil.copytree(STUDY, "a")
    shown = memtrial("reproduce", STUDY.name, "--out", "a", "--or-committed").ok().out
    assert "shown as committed" in shown.splitlines()[0]
    assert "92.62" in shown
    assert "checked" not in shown


@pytest.fixture
def reference_provider():
    command = [sys.executable, SHARED / "tools/fake_provider.py", f"--key={KEY}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.kill()


@needs_mirror
@needs_reference
@pytest.mark.parametrize("prompt", ["memos", "cot"])
def test_the_published_protocol_sends_the_published_prompts(memtrial, mirror, reference_provider, prompt, tmp_path):
    os.environ.update(OPENROUTER_API_KEY=KEY, OPENAI_API_KEY="comes second")
    flags = f"--answer-model gpt-4o-mini --answer-prompt answer_prompt_{prompt} --concurrency 64 --output-dir a"
    memtrial("full-context", *flags.split(), "--base-url", reference_provider).ok()
    os.environ["OPENAI_API_KEY"] = KEY
    protocol = f"dataset=locomo system=full_context model=gpt-4o-mini prompt={prompt} judge=locomo out=b"
    memtrial("run", *protocol.split(), "judge.model=gpt-4o-mini", f"provider.base_url={reference_provider}").ok()
    with urllib.request.urlopen(reference_provider.replace("/v1", "/stats")) as response:
        stats = json.load(response)
    assert stats["answer_prompts_sha256"] == expected()["answer_prompts_sha256"][prompt]
    assert (stats["answers"], stats["verdicts"]) == (1529, 3 * 1529)
    assert stats["answer_cached_tokens"] / stats["answer_tokens"] > 0.965
    assert metrics("a")["score"] == 1147 / 1540
    assert sums("a") == sums("b")
    assert sum(file.stat().st_size for file in tmp_path.rglob("*")) < 15e6


@needs_mirror
def test_the_published_flags_reach_the_run(memtrial, mirror, provider):
    os.environ["LLM_API_KEY"] = KEY
    flags = ["full-context", "--answer-model", "v/m:1", "--output-dir", "a", "--base-url", provider.url]
    memtrial(*flags, "--answer-prompt", "nope").refused("cot", "memos")
    memtrial(*flags, "--budget", "1").refused("price")
    memtrial(*flags, "--judge-model", "j", "--num-judge-runs", "2", "--limit", "3", "--answer-prompt", "zep").ok()
    assert sorted(call.body["model"] for call in provider.calls) == ["j"] * 6 + ["v/m:1"] * 3
    assert read_json("a/eval_results.json")["metadata"]["answer_prompt"] == "answer_prompt_zep"


@needs_mirror
def test_a_copy_of_a_pinned_prompt_renders_the_same(memtrial, mirror):
    memtrial("prompt", "prompt=cot", "--copy", "mine").ok()
    assert memtrial("prompt", "prompt=mine").ok().out == memtrial("prompt", "prompt=cot").ok().out
