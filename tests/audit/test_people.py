"""`memtrial audit --calibrate dataset=evouna`."""

import json
import os
from pathlib import Path

import pytest
from result_files import pin
from support import KEY, ROOT, SHARED, needs_mirror, needs_reference, read_json

from memtrial.audit import people

CALIBRATE = ["audit", "--calibrate", "dataset=evouna"]
LONG = "It is not Oslo but " + "perhaps " * 60


def row(number, *, improper=False):
    """`lexical` is right on three of the five answers, accepts a long wrong one and rejects a paraphrase."""
    answers = {
        "fid": ("Christiania", True),
        "gpt35": ("The largest city that there is in Norway", True),
        "chatgpt": (None, False),
        "gpt4": ("Bergen", False),
        "newbing": (LONG, False),
    }
    fields = {f"answer_{name}": text for name, (text, _) in answers.items()}
    fields |= {f"judge_{name}": label for name, (_, label) in answers.items()}
    return {"question": f"Capital {number}?", "golden_answer": "Oslo/Christiania/", "improper": improper, **fields}


@pytest.fixture
def labels():
    pin("evouna-nq", [row(0), row(1), row(2, improper=True)])
    pin("evouna-tq", [row(3) | {"judge_gpt4": "nan", "judge_chatgpt": None}])


def test_errors_are_counted_by_length_without_improper_or_unlabelled_rows(memtrial, labels):
    found = json.loads(memtrial(*CALIBRATE, "judge=lexical", "--json", "--out", "out").ok().out)["judge=lexical"]
    rates = {length: [(m["score"], m["scored"]) for m in errors.values()] for length, errors in found.items()}
    assert rates == {
        "all": [(7 / 13, 13), (3 / 7, 7), (3 / 6, 6)],
        "up to 5": [(1, 7), (0, 4), (0, 3)],
        "6 to 20": [(0, 3), (None, 0), (1, 3)],
        "over 50": [(0, 3), (1, 3), (None, 0)],
    }
    written = Path("out/calibration.md").read_text("utf-8")
    assert "not about memory" in written
    assert "annotators of Wang et al." in written


def test_a_paid_judge_gets_a_sample_and_a_failed_verdict_is_no_error(memtrial, labels, provider, monkeypatch):
    monkeypatch.setattr(people, "PAID_SAMPLE", 6)
    os.environ["OPENAI_API_KEY"], provider.script = KEY, lambda call: "CORRECT"
    paid = [*CALIBRATE, "judge=strict", "judge.repeats=1", f"provider.base_url={provider.url}"]
    assert "6 new calls" in memtrial(*paid, "--estimate").ok().out
    assert provider.calls == []
    assert "of 6 answers. It accepts 100.00%" in memtrial(*paid).ok().out

    provider.script = lambda call: "Hmm." if "Bergen" in call.prompt else "CORRECT"
    result = memtrial(*paid, "dataset.sample=13", "trial=1", "--json")
    wrong = json.loads(result.out)["judge=strict"]["all"]["false_accepts"]
    assert (result.status, wrong["score"], wrong["scored"], wrong["failed"]) == (3, 1, 5, 2)


def test_it_needs_a_judge(memtrial):
    memtrial(*CALIBRATE).refused("Name the judges")


@needs_mirror
@needs_reference
def test_the_committed_figures_are_of_all_the_labels(memtrial, mirror):
    found = json.loads(memtrial(*CALIBRATE, "judge=lexical", "--json", "--out", "out").ok().out)["judge=lexical"]["all"]
    known = read_json(SHARED / "expected/more.json")["evouna"].values()
    counts = [sum(part[kind] for part in known) for kind in ("wrong", "right")]
    assert [found[errors]["scored"] for errors in ("false_accepts", "false_rejects")] == counts
    assert Path("out/calibration.md").read_bytes() == (ROOT / "results/evouna/calibration.md").read_bytes()
