"""A real embedding model. `make test-dense` downloads it first."""

import os
import sys
from pathlib import Path

import numpy
import pytest
from support import ROOT, conversation, locomo_file, metrics, needs_mirror, shell, sums

from memtrial.config.compose import Composer
from memtrial.systems import dense, vectors


@pytest.mark.parametrize("system", ["dense", "hybrid"])
def test_it_passes_the_check(memtrial, system):
    memtrial("check", f"system={system}").ok()


def test_it_finds_by_meaning_what_keywords_miss_and_embeds_nothing_twice(memtrial, monkeypatch):
    turns = ["I adopted a puppy.", "The train was late.", "We had soup."]
    run = ["run", *locomo_file(conversation(("Who owns a dog?", "Ada"), turns=turns)), "system.top_k=1"]
    for system, recall in (("bm25", 0), ("dense", 1)):
        memtrial(*run, f"system={system}", "out=a").ok()
        assert metrics("a")["evidence_recall"]["score"] == recall
    monkeypatch.delattr(dense, "_model")
    memtrial(*run, "system=dense", "out=b").ok()
    assert sums("a") == sums("b")


def test_a_fact_is_found_wherever_it_stands_in_a_long_turn(memtrial):
    filler = " ".join(f"The {n}th meeting about the quarterly budget ran late." for n in range(150))
    turns = [f"{filler} My cat is called Mochi.", "We had soup.", "The dog next door barks.", filler]
    question = {"question": "What is the cat called?", "answer": "Mochi", "category": 4, "evidence": ["D1:1"]}
    memtrial("run", *locomo_file(conversation(question, turns=turns)), "system=dense", "system.top_k=1", "out=a").ok()
    assert metrics("a")["evidence_recall"]["score"] == 1


def test_the_runtimes_telemetry_is_off_before_it_is_imported():
    os.environ.pop("ORT_DISABLE_TELEMETRY", None)
    stop_at_the_import = """
import os, sys
from memtrial.cli.main import main
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(watch)
main(["check", "system=dense"])
"""
    assert shell(sys.executable, "-c", stop_at_the_import).ok().out == "1\n"


def test_a_folder_that_is_no_model_is_refused(memtrial):
    memtrial("run", "system=dense", "system.embedder=.").refused("onnx/model.onnx")


@needs_mirror
def test_the_baselines_rebuild_to_what_is_committed_and_would_on_another_processor(memtrial, mirror):
    memtrial("reproduce", "locomo-baselines", "--out", "a").ok()
    for file in Path("a").rglob("SHA256SUMS"):
        assert file.read_text() == sums(ROOT / "results/locomo-baselines" / file.parent.relative_to("a"))

    run, random = Composer().run(["dataset=locomo", "system=dense"]), numpy.random.default_rng(0)
    exact = run.system.embed()

    def noisy(texts):
        # Turning off the runtime's fused kernels moved no component by more than 1.5e-7.
        return numpy.array(exact(texts), "float64") + random.normal(0, 3e-7, (len(texts), 384))

    for episode in run.dataset.episodes():
        for weight in (0, 0.5):
            here, there = (
                vectors.search(episode.history, embed, lambda text: [text], 10, weight) for embed in (exact, noisy)
            )
            for question in episode.questions:
                assert [p.text for p in here(question.text)] == [p.text for p in there(question.text)]
