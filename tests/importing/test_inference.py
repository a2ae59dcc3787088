"""Files in no known layout: the mapping is worked out, or the file is refused with a command to paste."""

import shlex
from pathlib import Path

import pytest
from result_files import ROWS, save, small_dataset
from support import SHARED, metrics, needs_mirror, needs_reference, read_json, read_lines, sums

from memtrial.importing import layouts

SAID = [row[4] for row in ROWS]


def rows(question="question", gold="gold", said="prediction", verdict="correct", **more):
    named = [{question: q, gold: g, said: s, verdict: v} for _, _, q, g, s, v in ROWS]
    return [
        {key: value for key, value in row.items() if key} | {key: values[at] for key, values in more.items()}
        for at, row in enumerate(named)
    ]


def answers(folder):
    return [answer["answer"] for answer in read_lines(f"{folder}/answers.jsonl")]


TEXTS = list("abcde")
PASSES = [row[5] for row in ROWS]
READABLE = {
    "answer is the gold": rows("x", "answer", "y"),
    "answer is the prediction": rows("x", "y", "answer"),
    "answer with no gold": rows("x", None, "answer"),
    "names that are never the prediction": rows(
        said="y", reasoning=TEXTS, context=TEXTS, errorMessage=TEXTS, runId=TEXTS, category=TEXTS, f1=[0, 1, 0, 1, 1]
    ),
    "a flag beside the verdict": rows(success=[True] * 5, exact_match=[1, 0, 0, 1, 0]),
    "the gold is named as a prediction": rows(gold="output", said="response"),
    "one verdict twice": rows(judgment=["CORRECT" if passed else "WRONG" for passed in PASSES]),
    "votes and their majority": rows(votes=[[passed] * 3 for passed in PASSES]),
    "nested": {"run": {"talks": [{"n": 1, "qa": rows()[:3]}, {"n": 2, "qa": rows()[3:]}]}},
    "a list of lists": [rows()[:3], rows()[3:]],
    "beside a list of words": {"tags": ["x"], "results": rows()},
    "by id": {"items": dict(zip(TEXTS, rows(), strict=True))},
    "groups beside a header": {"about": {"version": 1}, "first": rows()[:3], "second": rows()[3:]},
    "failures listed again": {"all": rows(), "failures": rows()[1:2]},
    "by category too": {"results": rows(), "by_category": {"a": rows()[:2], "b": rows()[2:]}},
    "a longer list of something else": {"log": [{"id": n, "text": "x"} for n in range(9)], "results": rows()},
}


@pytest.mark.parametrize("name", READABLE)
def test_the_mapping_is_worked_out_and_printed(memtrial, name):
    file, dataset = save(READABLE[name]), small_dataset()
    shown = memtrial("import", file, *dataset, "--out", "a").ok().out
    assert (answers("a"), metrics("a")["score"], "not sound:" in shown) == (SAID, 0.8, False)
    memtrial("import", file, *dataset, *shlex.split(shown.splitlines()[1]), "--out", "b").ok()
    assert sums("a") == sums("b")


UNCLEAR = {
    "the prediction could be prediction or draft": rows(draft=TEXTS),
    "the verdict could be correct or judge_score": rows(judge_score=[0.5, 0, 1, 1, 1]),
    "the rows could be ours or theirs": {
        "n": 5,
        "ours": rows(),
        "theirs": [{"question": r[2], "said": r[4]} for r in ROWS],
    },
    "as if of several runs": rows() + [row | {"prediction": "Else"} for row in rows()],
}


@pytest.mark.parametrize("doubt", UNCLEAR)
def test_two_candidates_are_refused_with_a_command_that_runs(memtrial, doubt):
    file = save(UNCLEAR[doubt], "my results.json")
    error = memtrial("import", file, *small_dataset(), "--system", "A b", "--out", "a").refused(doubt).err
    assert not Path("a").exists()
    memtrial(*shlex.split(error.splitlines()[-1])[1:]).ok()
    assert (answers("a"), metrics("a")["score"]) == (SAID, 0.8)


FLAGS = {
    "is_wrong": [not passed for passed in PASSES],
    "hallucinated": ["no" if passed else "yes" for passed in PASSES],
    "timed_out": [False] * 5,
    "success": [True] * 5,
    "top_score": [0.3, 0.4, 0.2, 0.5, 0.3],
}


@pytest.mark.parametrize("name", FLAGS)
def test_only_a_plain_name_is_taken_for_the_verdict(memtrial, name):
    file = save(rows(verdict=None, **{name: FLAGS[name]}))
    error = memtrial("import", file, *small_dataset(), "--out", "a").refused(f"--map verdict={name}", "wrong=").err
    memtrial(*(command := shlex.split(error.splitlines()[-1])[1:])).ok()
    assert (answers("a"), metrics("a")["score"]) == (SAID, None)
    if name in ("is_wrong", "hallucinated"):
        memtrial(*command, "--map", f"wrong={name}").ok()
        assert metrics("a")["score"] == 0.8


def test_of_two_metrics_it_asks_which(memtrial):
    file = save(rows(verdict=None, em=[0] * 5, f1=[0.5, 0, 0.8, 0.9, 0.2]))
    memtrial("import", file, *small_dataset(), "--out", "a").refused("--map verdict=em or --map verdict=f1")


@pytest.mark.parametrize("how", ["joined", "alone", "mapped"])
def test_in_a_resumed_file_the_row_that_succeeded_stands(memtrial, how):
    failed = [row | {"prediction": "", "correct": False, "error": "timed out"} for row in rows()[3:]]
    mapped = [f"--map={name}={name}" for name in ("question", "prediction")] + ["--map=verdict=correct"]
    flags = {"joined": small_dataset(), "alone": [], "mapped": mapped}[how]
    shown = memtrial("import", save(rows()[:3] + failed + rows()[3:]), *flags, "--out", "a").ok().out
    assert (answers("a"), metrics("a")["score"], "not sound:" in shown) == (SAID, 0.8, False)


def test_without_the_benchmark_only_a_named_gold_settles_answer(memtrial):
    for document in (rows(gold="answer", said="response"), rows(gold=None, said="answer")):
        memtrial("import", save(document), "--out", "a").refused("answer could be the gold or the prediction")
    memtrial("import", save(rows(gold="expected", said="answer")), "--out", "a").ok()
    assert answers("a") == SAID
    memtrial("import", save(rows(gold="answer", said="response")), "--map", "gold=answer", "--out", "b").ok()
    assert answers("b") == SAID


def test_a_perfect_systems_answers_are_not_taken_for_the_gold(memtrial):
    for gold, said in (("answer", "response"), ("reference", "answer")):
        file = save([{"question": row[2], said: row[3], gold: row[3], "correct": 1} for row in ROWS])
        shown = memtrial("import", file, *small_dataset(), "--out", "a").ok().out
        assert f"--map gold={gold} --map prediction={said} " in shown


@pytest.mark.parametrize("joined", [True, False])
def test_rows_that_appear_twice_count_once(memtrial, joined):
    memtrial("import", save(rows() + rows()[1:2]), *(small_dataset() if joined else []), "--out", "a").ok()
    assert (metrics("a")["score"], metrics("a")["questions"]) == (0.8, 5)


def test_our_own_csv_needs_no_mapping(memtrial):
    dataset = ["dataset=synthetic", "dataset.conversations=3"]
    memtrial("run", "system=bm25", *dataset, "out=own").ok()
    memtrial("export", "own", "--format", "csv", "--out", "own.csv").ok()
    memtrial("import", "own.csv", *dataset, "--out", "a").ok()
    assert metrics("a")["by_category"] == metrics("own")["by_category"]


def test_a_grade_that_is_no_verdict_is_refused_and_not_dropped(memtrial):
    file = save(rows(verdict=None, score=[5, 1, 4, 5, 3]))
    memtrial("import", file, *small_dataset(), "--out", "a").refused("row 1: score: should be a verdict")


@needs_mirror
@needs_reference
@pytest.mark.parametrize("name", ["truememory/mem0", "mirix/mirix-1", "evermind/evermemos", "core/core"])
def test_a_real_file_gives_its_known_score_with_the_layouts_hidden(memtrial, mirror, monkeypatch, name):
    monkeypatch.setattr(layouts, "BUNDLED_LAYOUTS", Path("none"))
    known = read_json(SHARED / "expected/field.json")[name]
    shown = memtrial("import", *(mirror / file["mirror"] for file in known["files"]), "--out", "a").ok().out
    assert "dataset=locomo" in shown
    assert "not sound:" not in shown
    assert (metrics("a")["score"], metrics("a")["scored"]) == (pytest.approx(known["score"], abs=1e-6), 1540)
