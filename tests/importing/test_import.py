import gzip
import json
import math
from pathlib import Path

import pytest
import yaml
from result_files import ROWS, eval_results, mem0, memobase, save, small_dataset, zep
from support import ROOT, bench_file, episode, metrics, needs_mirror, read_json, read_lines, sums

from memtrial import importing

MAPPING = ["--map", "question=Q", "--map", "gold=answer", "--map", "prediction=said", "--map", "verdict=ok"]


def account(folder):
    return yaml.safe_load(Path(folder, "config.yaml").read_text("utf-8"))["imported"]


def faults(folder):
    return {kind: count for kind, count in account(folder)["rows"].items() if count}


@pytest.mark.parametrize("layout", [zep, memobase, eval_results, mem0])
def test_every_layout_gives_the_same_rows_with_the_datasets_labels(memtrial, layout):
    memtrial("import", save(layout(), "any.name"), *small_dataset(), "--out", "a").ok()
    answers = read_lines("a/answers.jsonl")
    assert [(a["id"], a["golds"], a["answer"]) for a in answers] == [
        (f"locomo_{episode}_qa{place}", [gold], said) for episode, place, _, gold, said, _ in ROWS
    ]
    found = metrics("a")
    assert (found["score"], found["complete"], faults("a")) == (0.8, True, {})
    assert {name: rows["score"] for name, rows in found["by_category"].items()} == {"single-hop": 1, "temporal": 0}
    Path("packed").write_bytes(gzip.compress(Path("any.name").read_bytes()))
    memtrial("import", "packed", "--out", "b", *small_dataset()).ok()
    assert sums("a") == sums("b")
    memtrial("verify", "a").ok()


def test_the_rows_decide_and_header_and_readme_are_claims(memtrial):
    file = save(eval_results(accuracy=0.9, correct=4, total_questions=5))
    shown = memtrial("import", file, *small_dataset(), "--claim", "95=the README", "--out", "a").ok().out
    assert shown.startswith("The rows of a give 80.00%")
    assert "They do not give the claimed 90.00% or 95.00%." in shown
    assert [(c["value"], c["holds"]) for c in account("a")["claims"]] == [(0.9, False), (0.8, True), (0.95, False)]
    assert "The README claims 95.00%, and the rows give 80.00%." in memtrial("audit", "a").ok().out


@pytest.mark.parametrize("layout", [zep, eval_results])
def test_unsound_rows_are_counted_apart_and_as_wrong(memtrial, layout):
    reworded = (1, 1, "Which instrument is it?", "cello", "cello", True)
    stray = (1, 7, "Who is Cy?", "nobody", "nobody", True)
    rows = [ROWS[0], (*ROWS[1][:5], None), ROWS[3], reworded, ROWS[3], stray]
    shown = memtrial("import", save(layout(rows)), *small_dataset(), "--out", "a").ok().out
    assert faults("a") == {"missing": 1, "duplicate": 1, "altered": 1, "errored": 1, "unknown": 1}
    assert "set apart the score is 100.00% of 1. With them counted as wrong it is 20.00% of 5." in shown
    found = metrics("a")
    assert (found["complete"], found["scored"], found["bounds"]) == (False, 3, {"low": 0.6, "high": 1})


def test_a_changed_gold_is_an_altered_row_and_the_datasets_gold_stands(memtrial):
    rows = [ROWS[0], (0, 2, "When did Ada move?", "2020", "In 2020", True), *ROWS[2:]]
    memtrial("import", save(mem0(rows)), *small_dataset(), "--out", "a").ok()
    assert (faults("a"), read_lines("a/answers.jsonl")[1]["golds"]) == ({"altered": 1}, ["2021"])


@pytest.mark.parametrize("dataset", [True, False])
def test_category_5_is_in_neither_numerator_nor_denominator(memtrial, dataset):
    document = zep()
    trap = {"question": "What is Ada's dog called?", "answer": "None", "golden_answer": None, "grade": True}
    document["locomo_experiment_user_0"].insert(1, trap | {"category": 5})
    shown = memtrial("import", save(document), *(small_dataset() if dataset else ["--no-dataset"]), "--out", "a").ok()
    assert (metrics("a")["score"], metrics("a")["scored"]) == (0.8, 5)
    assert "1 row of category 5" in shown.out


def test_one_conversation_beside_claims_for_all_is_a_subset_with_both_counts(memtrial):
    shown = memtrial("import", save(zep(ROWS[:3])), "--out", "a").ok()  # LoCoMo itself is not at hand
    assert "a subset, 3 of 1,540 questions" in shown.out
    assert "not checked: which questions are missing" in shown.out
    assert (metrics("a")["complete"], metrics("a")["questions"]) == (False, 1540)
    memtrial("tables", "a", "--out", "t").ok()
    table = Path("t/against-claims.md").read_text("utf-8")
    assert "subset: 3 of 1,540" in table
    assert "it has 3 questions against their 1,540" in table


def test_an_error_with_a_stored_score_stands_and_is_shown_apart(memtrial):
    document = mem0()
    document["evaluations"][0]["cutoff_results"]["top_50"] = {"judgment": "ERROR", "score": 0, "generated_answer": ""}
    shown = memtrial("import", save(document), *small_dataset(), "--out", "a").ok().out
    assert (metrics("a")["score"], faults("a")) == (0.6, {"errored": 1})
    assert "set apart the score is 75.00% of 4" in shown


def test_each_cutoff_is_a_run(memtrial):
    document = mem0()
    for row in document["evaluations"]:
        row["cutoff_results"]["top_10"] = {"judgment": "FAIL", "supporting_evidence": "No idea"}
    file, dataset = save(document), small_dataset()
    memtrial("import", file, *dataset, "--out", "both").ok()
    assert [metrics(f"both/top_{k}")["score"] for k in (10, 50)] == [0, 0.8]
    memtrial("import", file, *dataset, "--cutoff", "10", "--out", "one").ok()
    assert sums("one") == sums("both/top_10")
    memtrial("import", file, "--cutoff", "20", "--out", "x").refused("top_50, top_10")
    memtrial("import", file, "--out", "one").refused("is a run folder")


def test_several_files_make_one_run_but_two_runs_do_not(memtrial):
    parts, dataset = [save(zep(ROWS[:3]), "1.json"), save(zep(ROWS[3:]), "2.json")], small_dataset()
    ungraded = save(zep([(*row[:5], None) for row in ROWS]), "answers.json")
    memtrial("import", ungraded, *parts, *dataset, "--out", "a").ok()
    assert (metrics("a")["score"], metrics("a")["complete"], faults("a")) == (0.8, True, {})
    other = save(zep([(*row[:4], "Else", False) for row in ROWS]))
    memtrial("import", *parts, other, *dataset, "--out", "b").refused("not one run", "memtrial compare")


def test_our_own_exports_come_back(memtrial):
    memtrial("run", "system=bm25", "dataset.conversations=3", "out=own").ok()
    dataset = ["dataset=synthetic", "dataset.conversations=3"]
    memtrial("import", "own/eval_results.json", *dataset, "--out", "a").ok()
    assert metrics("a")["by_category"] == metrics("own")["by_category"]
    memtrial("export", "own", "--format", "answer_results", "--out", "answers.json").ok()
    assert "system=recorded system.path=b" in memtrial("import", "answers.json", *dataset, "--out", "b").ok().out
    assert (metrics("b")["score"], faults("b")) == (None, {})
    memtrial("run", "system=recorded", "system.path=b", "out=c").ok()
    assert Path("c/scores.jsonl").read_bytes() == Path("own/scores.jsonl").read_bytes()
    for kind in ("csv", "answer_results", "eval_results"):
        memtrial("export", "a", "--format", kind, "--out", "again").ok()
    memtrial("import", "own/eval_results.json", "--out", "own").refused("could be overwritten")


def test_masbench_files_join_by_position_and_text(memtrial):
    dataset = bench_file(*(episode(f"factconsolidation_{n}", ("Sky?", "green"), ("Grass?", n)) for n in ("mh", "sh")))
    memtrial("run", *dataset, "out=own").ok()
    memtrial("export", "own", "--format", "masbench", "--out", "m.json").ok()
    memtrial("import", "m.json", *dataset, "--out", "a").ok()
    assert [a["id"] for a in read_lines("a/answers.jsonl")] == [a["id"] for a in read_lines("own/answers.jsonl")]
    assert (metrics("a")["score"], faults("a")) == (metrics("own")["score"], {})
    assert [claim["holds"] for claim in account("a")["claims"]] == [True]


def test_longmemevals_lines_recount_alone_and_need_the_dataset_to_be_judged(memtrial):
    lines = [
        {"question_id": id, "hypothesis": said, "autoeval_label": {"model": "gpt-4o", "label": label}}
        for id, said, label in [("a1", "Oslo", True), ("b2_abs", "Rome", False)]
    ]
    Path("hyp.eval-results-gpt-4o").write_text("".join(json.dumps(line) + "\n" for line in lines))
    memtrial("import", "hyp.eval-results-gpt-4o", "--out", "a").ok()
    assert (metrics("a")["score"], metrics("a")["abstention"]["score"], metrics("a")["questions"]) == (0.5, 0, 500)
    assert "has no golds" in memtrial("audit", "a").ok().out
    memtrial("run", "system=recorded", "system.path=a", "out=b").refused("without its golds", "dataset=NAME")
    history = {"haystack_session_ids": [], "haystack_dates": [], "haystack_sessions": [], "question_type": "multi"}
    rows = [{"question_id": id, "question": f"Where is {id}?", "answer": "Rome", **history} for id in ("a1", "b2_abs")]
    dataset = ["dataset=longmemeval", f"dataset.path={save(rows)}"]
    memtrial("run", *dataset, "system=recorded", "system.path=a", "out=b").ok()
    assert [score["score"] for score in read_lines("b/scores.jsonl")] == [0, 1]
    assert json.loads(memtrial("compare", "a", "b", "--json").ok().out)["only_a"] == 1


@pytest.mark.parametrize(
    "text",
    [
        "Q,answer,said,ok\nSky?,green,green,1\nGrass?,blue,red,0\nSea?,red,pink,0.5\n",
        "\ufeffOur results\r\n\r\nq;Answer;SAID; OK\r\nSky?;green;green;TRUE\r\n;;;\r\nGrass?;blue;red;Wrong\r\n"
        "Sea?;red;pink;0,5\r\n",
        json.dumps(
            {
                "about": {"tags": ["x"]},
                "rows": [
                    {"Q": q, "answer": [gold], "said": said, "ok": ok}
                    for q, gold, said, ok in [
                        ("Sky?", "green", "green", "pass"),
                        ("Grass?", "blue", "red", False),
                        ("Sea?", "red", "pink", "50%"),
                    ]
                ],
            }
        ),
    ],
)
def test_any_table_needs_a_mapping_and_then_imports(memtrial, text):
    Path("results").write_bytes(text.encode())
    memtrial("import", "results", "--out", "a").refused("could be said or answer", "--map prediction=said")
    assert "said, ok" in memtrial("import", "results", "--out", "a").err.lower()
    assert not Path("a").exists()
    memtrial("import", "results", *MAPPING, "--out", "a").ok()
    assert [score["score"] for score in read_lines("a/scores.jsonl")] == [1, 0, 0.5]
    assert read_lines("a/answers.jsonl")[1]["golds"] == ["blue"]
    memtrial("import", "results", *MAPPING, "--map", "id=no", "--out", "a").refused("called no")


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (json.dumps({"0": [{"question": "Q?", "answer": "A", "llm_score": 1}]}), "question, answer, llm_score"),
        (json.dumps({"locomo_experiment_user_0": [zep()["locomo_experiment_user_0"][0] | {"response": "R"}]}), "--map"),
        (json.dumps(zep([(*ROWS[0][:5], "maybe")])), "row 1 of locomo_experiment_user_0: grade: should be a verdict"),
        (json.dumps(zep([(*ROWS[0][:5], 7)])), "from 0 to 1"),
        (json.dumps(mem0())[:-9], "not valid JSON"),
        ("[]", "has no rows"),
        (" ", "is empty"),
        (gzip.compress(b"{}" * 99)[:-12], "damaged"),
        (gzip.compress(b" " * 9999), "the limit"),
    ],
)
def test_what_is_unknown_ambiguous_or_broken_is_refused(memtrial, monkeypatch, content, phrase):
    monkeypatch.setattr(importing, "LARGEST_FILE", 5000)
    Path("file").write_bytes(content if isinstance(content, bytes) else content.encode())
    memtrial("import", "file", "--out", "a").refused(phrase)
    assert not Path("a").exists()


def test_a_file_as_pandas_and_a_mac_write_it_is_the_same_file(memtrial):
    rows = [(0, 0, "Where is the café?", "NaN Street", "NaN Street", True)]
    memtrial("import", save(zep(rows)), "--no-dataset", "--out", "a").ok()
    document = zep(rows)
    document["locomo_experiment_user_0"][0] |= {"question": "Where is the cafe\u0301?", "category": 1.0, "f1": math.nan}
    memtrial("import", save(document), "--no-dataset", "--out", "b").ok()
    kept = [[(a["id"], a["category"], a["answer"]) for a in read_lines(f"{run}/answers.jsonl")] for run in "ab"]
    assert kept[0] == kept[1]


@needs_mirror
def test_mem0s_beam_rows_join_by_text_and_rubric(memtrial, mirror):
    abilities = read_json(mirror / "beam/100K/1/probing_questions/probing_questions.json")
    rows = [
        {"question_id": f"100K_0_{ability}_{n}", "chat_size": "100K", "conversation_idx": 0, "rubric": q["rubric"]}
        | {"question": q["question"], "ground_truth_answer": " | ".join(q["rubric"])}
        | {"cutoff_results": {"top_5": {"score": n / 2, "generated_answer": "x"}}}
        for ability, questions in abilities.items()
        for n, q in enumerate(questions)
    ]
    memtrial("import", save({"evaluations": rows}), f"dataset.path={mirror}/beam", "--out", "a").ok()
    assert (metrics("a")["score"], len(metrics("a")["by_category"]), faults("a")) == (0.25, 10, {})


def test_a_files_text_stays_text(memtrial):
    hostile = "\x1b[31m${oc.env:HOME} [bold]{question}"
    document = eval_results([(*row[:4], hostile, False) for row in ROWS], metadata={"answer_model": hostile})
    shown = memtrial("import", save(document), *small_dataset(), "--out", "a").ok().out
    memtrial("import", save(zep()), *small_dataset(), "--out", "b").ok()
    memtrial("run", "system=recorded", "system.path=a", "out=c").ok()
    shown += memtrial("compare", "c", "b").ok().out
    assert "\x1b" not in shown
    assert r"\x1b[31m${oc.env:HOME} [bold]{question}" in shown


@needs_mirror
def test_the_study_of_vendors_files_gives_the_known_figures(memtrial, mirror):
    study = ROOT / "results/vendor-claims"  # which test_locomo.py rebuilds, and finds the same
    expected = {
        "mem0-locomo-top200": (1410 / 1540, {"errored": 1}, [0.925]),
        "mem0-locomo-top50": (1273 / 1540, {"errored": 1}, [0.918]),
        "mem0-longmemeval-top200": (467 / 500, {"altered": 1}, [0.944]),
        "mem0-longmemeval-top50": (452 / 500, {"altered": 1}, [0.948]),
        "mem0-beam-top200": (0.4860235, {}, []),
        "mem0-beam-top50": (0.4129505, {}, []),
        "memobase-0.0.32": (1092 / 1540, {}, []),
        "memobase-0.0.37": (1167 / 1540, {}, []),
        "zep": (1157 / 1540, {}, []),
    }
    for name, (score, unsound, unmet) in expected.items():
        assert (metrics(study / name)["score"], faults(study / name)) == (pytest.approx(score), unsound)
        assert [claim["value"] for claim in account(study / name)["claims"] if not claim["holds"]] == unmet
    assert metrics(study / "zep")["by_category"]["temporal"]["score"] == pytest.approx(0.6604, abs=5e-5)
    assert (study / "against-full-context.md").read_text("utf-8").count("| no (") == 5 * 4

    memtrial("import", mirror / "vendors/zep/zep_locomo_grades.json", "--no-dataset", "--out", "alone").ok()
    memtrial("import", mirror / "vendors/zep/zep_locomo_grades.json", "--out", "joined").ok()
    pair = json.loads(memtrial("compare", "alone", "joined", "--json").ok().out)
    assert (pair["questions"], pair["flipped"], read_json("alone/metrics.json")["complete"]) == (1540, [], True)
