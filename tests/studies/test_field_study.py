"""Published studies of several publishers' result files: a user's own, and locomo-field."""

import re
from pathlib import Path

import pytest
import yaml
from support import ROOT, SHARED, metrics, needs_reference, read_json

from memtrial.results.published import load_study


def results(name, passes):
    """Write 8 episodes of 10 questions, of which about so many pass in each."""
    lines = [f"{e},Question {e}-{n}?,x,{int(n < passes + e % 2)}\n" for e in range(8) for n in range(10)]
    Path(f"{name}.csv").write_text("episode,question,prediction,correct\n" + "".join(lines))
    return [f"{name}.csv"]


def write_study(publishers, name="mine"):
    Path("conf/study").mkdir(parents=True, exist_ok=True)
    lines = [f"{e},A chat.,Question {e}-{n}?,gold\n" for e in range(8) for n in range(10)]
    Path("data.csv").write_text("episode,context,question,answer\n" + "".join(lines))
    study = {"kind": "field", "dataset": ["dataset=file", "dataset.path=data.csv"], "publishers": publishers}
    Path(f"conf/study/{name}.yaml").write_text(yaml.safe_dump(study, sort_keys=False))


def table(name):
    lines = Path("results/mine", f"{name}.md").read_text("utf-8").splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|")][2:]


def test_a_users_study_ranks_and_tests_only_within_a_protocol(memtrial):
    first = {f"a{n}": {"system": "Alpha", "trial": n, "files": results(f"a{n}", 6 + n)} for n in (1, 2)}
    first["beta"] = {"system": "Beta", "files": results("beta", 1)}
    first["plain"] = {"system": "BM25", "baseline": True, "files": results("plain", 4)}
    unknown = {name: {"system": name, "files": results(name, n)} for name, n in (("Gamma", 2), ("Beta", 9))}
    unknown["own-beta"] = unknown.pop("Beta")
    write_study(
        {
            "Acme": {"sells": "Alpha", "judge": "theirs", "judge_model": "j", "runs": first},
            "Bee": {"sells": "Beta", "judge_model": "j", "runs": unknown},
        }
    )
    shown = memtrial("reproduce", "mine").ok().out
    assert "Acme, which sells one of these systems (Alpha)" in shown
    assert "Bee: not ranked" in shown
    assert [row[1] for row in table("overall")] == ["a2", "a1", "plain", "beta", "Gamma", "own-beta"]
    assert [row[1:3] for row in table("ranking")] == [["Alpha (2 trials)", "1"], ["plain", "2"], ["beta", "3"]]
    against = [(row[1], row[4], row[6]) for row in table("against-baselines")]
    assert against == [("Alpha (2 trials)", "+35.00", "above"), ("beta", "-30.00", "below")]
    assert [(row[2], row[6]) for row in table("products")] == [("Acme", "15.00"), ("Bee (its vendor)", "95.00")]
    assert table("trials")[0][2:5] == ["75.00, 85.00", "80.00", "10.00"]
    memtrial("verify", "results/mine").ok()


@pytest.mark.parametrize(
    ("runs", "phrase"),
    [
        ({"a": {"files": ["absent.csv"]}}, "no file absent.csv"),
        ({"a": {}}, "needs either files or pinned"),
        ({"a": {"files": {"a.csv": "0" * 64}}}, "needs a url"),
        ({"../a": {"files": ["a.csv"]}}, "should match pattern"),
        ({"a": {"pinned": "vendor-claims/nothing"}}, "is no run"),
    ],
)
def test_a_faulty_study_is_refused_before_anything_is_written(memtrial, runs, phrase):
    write_study({"Acme": {"runs": {"first": {"files": results("first", 1)}} | runs}})
    memtrial("reproduce", "mine").refused(phrase)
    assert not Path("results").exists()


@needs_reference
def test_locomo_field_has_every_public_run_with_its_independent_score():
    runs = {frozenset(run.files.values()): label for label, run in load_study("locomo-field").runs.items() if run.files}
    known = [run for run in read_json(SHARED / "expected/field.json").values() if run["questions"] == 1540]
    assert len(known) == 19
    for run in known:  # test_locomo.py rebuilds the study, and finds the same
        found = metrics(ROOT / "results/locomo-field" / runs[frozenset(file["sha256"] for file in run["files"])])
        assert (found["score"], found["scored"]) == (pytest.approx(run["score"], abs=1e-6), 1540)


def test_the_readmes_figures_are_each_publishers_own():
    committed = (ROOT / "results/locomo-field/overall.md").read_text("utf-8").splitlines()
    rows = (ROOT / "README.md").read_text("utf-8").partition("| Run by |")[2].partition("\n\n")[0].splitlines()[2:]
    assert rows
    for row in rows:
        group = "".join(line for line in committed if line.startswith(f"| {row.split('|')[1].strip()} "))
        assert [score for score in re.findall(r"\d+\.\d\d", row) if f" {score} " not in group] == []
