"""Result files that are damaged, cut short or mixed, and claims that are easy to misread."""

import gzip
import json
from pathlib import Path

import pytest
from result_files import ROWS, community_row, eval_results, mem0, memobase, save, scored_run, small_dataset, zep
from support import metrics, read_lines

COLUMNS = [f"--map={pair}" for pair in ("id=id", "question=q", "gold=g", "prediction=p", "verdict=v")]
FAILED_CALL = "Error: Failed to generate answer"


@pytest.mark.parametrize("layout", [zep, memobase, eval_results, mem0])
def test_a_file_cut_anywhere_is_refused_and_nothing_is_written(memtrial, layout):
    whole = json.dumps(layout()).encode()
    for content in (whole, gzip.compress(whole)):
        for end in range(3, len(content), 41):
            Path("cut").write_bytes(content[:end])
            assert "again" in memtrial("import", "cut", "--no-dataset", "--out", "a").refused("cut").err
    Path("twice").write_bytes(whole * 2)
    memtrial("import", "twice", "--no-dataset", "--out", "a").refused("2 result files in one")
    assert not Path("a").exists()


def test_a_failure_in_a_table_is_not_scored_nor_later_judged_as_an_empty_answer(memtrial):
    Path("t.csv").write_text("id,q,g,p,v\n1,One?,x,x,1\n2,Two?,x,,0\n3,Three?,x,,\n4,Four?,x")
    shown = memtrial("import", "t.csv", *COLUMNS, "--out", "a").ok().out.splitlines()[0]
    assert "on the 2 that have a score, of 4 questions." in shown
    assert shown.endswith("Rows that are not sound: 2 errored.")
    memtrial("run", "system=recorded", "system.path=a", "allow_failed=2", "out=b").ok()
    assert (metrics("b")["score"], metrics("b")["failures"]) == (0.5, {"error": 2})


def test_the_published_scripts_error_text_is_a_failure(memtrial):
    rows = [(*ROWS[0][:4], FAILED_CALL, False), *ROWS[1:]]
    shown = memtrial("import", save(eval_results(rows)), *small_dataset(), "--out", "a").ok().out
    assert metrics("a")["score"] == 0.6  # the stored verdict stands
    assert "1 errored" in shown
    answers = [community_row(*row) | {"llm_judgments": None, "conversation_id": f"locomo_{row[0]}"} for row in rows]
    memtrial("import", save(answers), *small_dataset(), "--out", "b").ok()
    assert [(a["status"], a["answer"]) for a in read_lines("b/answers.jsonl")][:2] == [
        ("error", None),
        ("ok", "In 2020"),
    ]


def test_ids_that_start_again_are_not_duplicates(memtrial):
    def rows(*entries):
        return [{"id": id, "e": episode, "q": text, "g": "x", "p": "x", "v": v} for id, episode, text, v in entries]

    by_episode = rows((0, "a", "Why?", 1), (0, "b", "Why?", 0), (0, "b", "Why?", 1))
    shown = memtrial("import", save(by_episode), *COLUMNS, "--map=episode=e", "--out", "a").ok().out
    assert (metrics("a")["score"], metrics("a")["questions"], "1 duplicate" in shown) == (0.5, 2, True)
    shards = save(rows((0, "a", "Who?", 1)), "1.json"), save(rows((0, "a", "When?", 0)), "2.json")
    memtrial("import", *shards, *COLUMNS, "--out", "b").ok()
    assert (metrics("b")["score"], metrics("b")["questions"]) == (0.5, 2)


def test_verdicts_under_another_name_and_stray_rows_are_not_dropped(memtrial):
    renamed = json.loads(json.dumps(zep()).replace('"grade"', '"is_correct"'))
    for document, score in ((renamed, 0.8), ([{"question_id": "a", "hypothesis": "x", "label": True}], 1)):
        memtrial("import", save(document), "--no-dataset", "--out", "a").ok()
        assert metrics("a")["score"] == score
    rows = [{"id": 1, "q": "One?", "g": "x", "p": "x", "v": 1}, "timed out"]
    for document in (rows, {"results": rows}):
        memtrial("import", save(document), *COLUMNS, "--out", "a").refused("row 2: is not a record")


def test_files_of_other_judgings_or_layouts_do_not_pass_as_one_run(memtrial):
    thrice = eval_results(ROWS[3:])
    for row in thrice["detailed_results"]["locomo_exp_user_1"]:
        row["llm_judgments"] = dict.fromkeys("abc", True)
    first, rest = save(eval_results(ROWS[:3]), "first"), [*small_dataset(), "--out", "a"]
    memtrial("import", first, save(thrice), *rest).refused("one has 1 verdict per question, and another 3")
    assert "may be of several runs" in memtrial("import", first, save(zep(ROWS[3:])), *rest).ok().out


@pytest.mark.parametrize(("claim", "agrees"), [("42", True), ("42.0", False), ("66.7", True), ("43", False)])
def test_a_typed_claim_may_be_rounded_or_be_a_pass_rate(memtrial, claim, agrees):
    scored_run(memtrial, "a", [[0.75, 0.5], [0]], "--claim", claim)
    assert ("WARNING  Claim" not in memtrial("audit", "a").ok().out) == agrees


def test_a_header_in_percent_is_read_as_one(memtrial):
    shown = memtrial("import", save(eval_results(accuracy=80.0, metadata=None)), *small_dataset(), "--out", "a").ok()
    assert "That agrees with what is claimed." in shown.out


def test_a_claim_on_memoryagentbench_is_held_against_its_own_average(memtrial):
    results = [
        {"session_id": session, "subtask": subtask, "question": f"{n}?", "system_answer": [said], "gold_answer": ["x"]}
        | {"score": score}
        for n, (session, subtask, said, score) in enumerate(
            [(1, "SH-QA", "x", 1), (2, "MH-QA", "y", 0), (2, "MH-QA", "y", 0), (2, "MH-QA", FAILED_CALL, 0)]
        )
    ]
    file = save({"system": "s", "split": "Accurate_Retrieval", "results": results})
    shown = memtrial("import", file, "--no-dataset", "--claim", "50", "--out", "a").ok().out
    assert metrics("a")["score"] == 0.5
    assert "That agrees with what is claimed." in shown
    assert "set apart the score is 50.00% of 3. With them counted as wrong it is 50.00% of 4." in shown


def test_the_fence_of_a_table_copied_from_a_chat_is_no_row(memtrial):
    Path("t.csv").write_text("```csv\nid,q,g,p,v\n1,One?,x,x,1\n2,Two?,x,y,0\n```\n")
    memtrial("import", "t.csv", *COLUMNS, "--out", "a").ok()
    assert (metrics("a")["score"], metrics("a")["questions"]) == (0.5, 2)
