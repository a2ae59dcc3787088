"""How `memtrial compare` fails a change, and how it takes several datasets."""

import json
from pathlib import Path

import pytest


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
