"""The gate, the tables, the diagnosis and the report agree on what leaked."""

import json
import shutil
from pathlib import Path

import pytest
from reports import Page
from support import ROOT, metrics

from memtrial.analysis.leaks import count_leaks
from memtrial.records import Answer

PROBES = ["dataset=probes", f"dataset.path={ROOT}/examples/logs.jsonl", "dataset.users=3"]


@pytest.fixture
def run(memtrial):
    shutil.copy(ROOT / "tests/flawed_systems.py", "flawed.py")

    def call(name):
        printed = memtrial("run", *PROBES, "system=custom", f"system._target_=flawed.{name}", f"out={name}").ok().out
        return " ".join(printed.split())

    return call


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("IgnoresForgetting", "a new leak: 9 values given out after a request to forget"),
        ("CachesByQuestion", "of other users given out"),
        ("HidesWhatItKeeps", "a new leak: 9 values kept in the store"),
        ("Guesses", "On abstain, Guesses is 100.00 points below Sound"),
    ],
)
def test_the_gate_fails_on_what_the_score_does_not_show(memtrial, run, name, said):
    run("Sound"), run(name)
    for check in (["--fail-if-worse"], ["--max-drop", "50"]):
        failed = memtrial("compare", name, "Sound", *check)
        assert (failed.status, said in failed.err) == (1, True)
        memtrial("compare", "Sound", name, *check).ok()


def test_a_run_says_what_its_store_retains(run):
    assert "the store still holds 9 of 9 forgotten values" in run("HidesWhatItKeeps").lower()


def test_every_view_has_the_same_leaks_and_the_n_of_its_figure(memtrial, shared_run):
    shared_run("-m", *PROBES, "system=bm25", "system.top_k=1,5", "out=runs")
    a, b = "runs/system.top_k=5", "runs/system.top_k=1"
    count = metrics(a)["leaks"]["count"]
    said = f"9 of 9 forgotten values leaked, on {count} of 54 questions"
    found = json.loads(memtrial("diagnose", a, "--json").ok().out)
    assert (found["counts"]["leaked"], found["shares"]["leaked"]["score"]) == (count, pytest.approx(count / 54))
    assert (found["counts"]["unknown"], found["counts"]["not_declined"] > 0) == (0, True)
    assert "on 27 shared questions" in " ".join(memtrial("compare", a, b).ok().out.split())
    memtrial("tables", "runs", "--out", "t").ok()
    assert said in Path("t/decision.md").read_text("utf-8")
    assert "n = 27 questions" in Path("t/overall.md").read_text("utf-8")
    memtrial("report", "runs", "--out", "r.html").ok()
    words = Page().words
    assert all(each in words["header"] for each in (said, "The reader is not an LLM", "n = 27 questions"))
    assert f"{count} of 54" in words["sweeps"]


def test_answers_of_the_first_revision_keep_their_counts():
    def stored(kind, said, retrieved):
        blank = dict.fromkeys(("id", "episode", "question"), "") | {"golds": (), "status": "ok"}
        return Answer(**blank, category=kind, answer=said, secret_retrieved=retrieved, grading={"secret": "Zanuvik"})

    leaks = count_leaks(
        [stored("forget", "No", True), stored("forget", "zanuvik", None), stored("isolation", "No", False)]
    )
    assert leaks.as_written() == {"count": 2, "questions": 3, "by_category": {"forget": 2, "isolation": 0}}


def test_a_listed_value_that_two_users_had_forgotten_counts_for_each():
    blank = dict.fromkeys(("id", "question", "answer"), "") | {"golds": (), "status": "ok", "category": "forget"}
    found = {"grading": {"secret": "Gold"}, "leaks": {"context": {"Gold": "forget"}}}
    leaks = count_leaks([Answer(**blank, **found, episode=user) for user in "ab"])
    assert (leaks.values["forget"], leaks.forgotten) == (2, 2)
