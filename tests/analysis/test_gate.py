"""How `memtrial compare` fails a change, and how it takes several datasets."""

import json
from pathlib import Path

import pytest
from result_files import scored_run


@pytest.fixture
def scored(memtrial):
    """Import a run in which each episode passes its first so many questions."""

    def make(name, passes, size, topic="a"):
        rows = [
            {"id": f"{topic}{e}-{q}", "episode": e, "q": f"{topic} {e} {q}?", "said": "x", "ok": int(q < passed)}
            for e, passed in enumerate(passes)
            for q in range(size)
        ]
        Path(f"{name}.json").write_text(json.dumps(rows))
        fields = ("id=id", "episode=episode", "question=q", "prediction=said", "verdict=ok")
        memtrial("import", f"{name}.json", *(word for f in fields for word in ("--map", f)), "--out", name).ok()
        return name

    return make


@pytest.mark.parametrize(
    ("before", "after", "size"), [([50, 39], [0, 0], 50), ([6, 6, 3, 3, 3, 3], [0, 0, 3, 3, 3, 3], 6)]
)
def test_a_drop_within_the_episodes_fails_and_names_its_test(memtrial, scored, before, after, size):
    old, new = scored("old", before, size), scored("new", after, size)
    failed = memtrial("compare", new, old, "--fail-if-worse")
    assert (failed.status, "cannot be told apart" in failed.out) == (1, True)
    assert f"by the sign test within these episodes ({sum(before) - sum(after)} fell and 0 rose" in failed.err
    assert "across episodes" not in failed.err
    memtrial("compare", old, new, "--fail-if-worse").ok()


def test_limits_on_the_drop_and_on_the_score(memtrial, scored):
    old, new = scored("old", [8, 8], 10), scored("new", [8, 6], 10)
    memtrial("compare", new, old, "--fail-if-worse", "--max-drop", "10", "--min-score", "70").ok()
    for words, phrase in (
        ([old, "--max-drop", "9.9"], "10.00 points below"),
        (["--min-score", "70.1"], "scores 70.00"),
    ):
        failed = memtrial("compare", new, *words)
        assert (failed.status, phrase in failed.err) == (1, True)
    memtrial("compare", new, old, "--max-drop", "-1").refused("from 0 to 100")
    memtrial("compare", new, "--max-drop", "1").refused("one run")


def test_each_dataset_is_compared_and_gated_in_turn(memtrial, scored):
    runs = [
        scored("a1", [9, 9], 10),
        scored("b1", [1, 0], 10, "b"),
        scored("a2", [9, 8], 10),
        scored("b2", [9, 9], 10, "b"),
    ]
    found = json.loads(memtrial("compare", *runs, "--json").ok().out)["datasets"]
    assert [(each["a"], each["b"], round(each["difference"], 2)) for each in found] == [
        ("a1", "a2", 0.05),
        ("b1", "b2", -0.85),
    ]
    failed = memtrial("compare", *runs, "--fail-if-worse")
    assert (failed.status, "b1 is significantly worse than b2" in failed.err) == (1, True)
    assert "No other run has its questions" in memtrial("compare", *runs[:3]).ok().out
    memtrial("compare", "b1", "a1", "a2", "--fail-if-worse").refused("No other run has the questions of b1")
    failed = memtrial("compare", "a1", "a2", "b1", "--fail-if-worse")
    failed.refused("No other run has the questions of b1", "--allow-different")


def test_two_perfect_runs_pass(memtrial):
    Path("q.csv").write_text("context,question,answer\nAda lives in Oslo.,Where does Ada live?,Oslo\n")
    memtrial("run", "-m", "dataset=file", "dataset.path=q.csv", "system=bm25,full_context", "out=runs").ok()
    assert "100.00" in memtrial("compare", "runs", "--fail-if-worse").ok().out


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("judge=locomo_f1", "the judge is locomo_f1 against lexical"),
        ("dataset.limit=2", "the questions are 2 questions against 28 questions"),
        ("dataset.conversations=3", "the dataset is synthetic (sha256="),
    ],
)
def test_runs_that_were_not_measured_alike_are_refused(memtrial, shared_run, change, named):
    shared_run("dataset.conversations=2", "system=bm25", "out=old")
    size = [] if "conversations" in change else ["dataset.conversations=2"]
    memtrial("run", *size, "system=bm25", change, "out=new").ok()
    for check in (["--fail-if-worse"], ["--max-drop", "100"]):
        memtrial("compare", "new", "old", *check).refused(named, "--allow-different")
    memtrial("compare", "new", "old", "--max-drop", "100", "--allow-different").ok()
    memtrial("compare", "new", "old", "--allow-different").refused("would be ignored")


def test_a_base_that_scored_few_of_its_questions_is_refused(memtrial):
    scored_run(memtrial, "old", [[1, None, None], [1, None, None]])
    scored_run(memtrial, "new", [[1, 0, 0], [1, 0, 0]])
    memtrial("compare", "new", "old", "--fail-if-worse").refused("scored 6 and 2 questions, of which 2 are the same")
    assert memtrial("compare", "old", "new", "--fail-if-worse").status == 3


def test_the_interval_of_a_large_gap_on_few_questions_stays_in_range(memtrial):
    runs = [scored_run(memtrial, "a", [[1, 1, 1, 1]]), scored_run(memtrial, "b", [[0, 0, 0, 1]])]
    assert " to +100.0" in memtrial("compare", *runs).ok().out
