"""The bundled layouts, mappings in JMESPath, and a user's own layout."""

import json
from pathlib import Path

import openpyxl
import pytest
import yaml
from result_files import ROWS, eval_results, grouped, save, small_dataset, zep
from support import SHARED, bench_file, episode, metrics, needs_mirror, needs_reference, read_json, read_lines, sums

from memtrial.importing import zipfile

SAID = [row[4] for row in ROWS]


def imported(folder):
    return yaml.safe_load(Path(folder, "config.yaml").read_text("utf-8"))["imported"]


def listed(question, gold, said, verdict, spell=lambda passed: passed, **more):
    return [{question: q, gold: g, said: s, verdict: spell(v), "category": 1, **more} for _, _, q, g, s, v in ROWS]


def votes(passed):
    return [passed, passed, False]


def evermind():
    def row(_, __, question, gold, said, passed):
        judgments = {f"judgment_{n}": vote for n, vote in enumerate(votes(passed))}
        return {"question": question, "answer": said, "golden_answer": gold, "llm_judgments": judgments}

    return grouped(ROWS, "locomo_exp_user_{}", row)


def cognitive_memory():
    rows = listed("question", "ground_truth", "prediction", "llm_correct", retrieved_contents=["Ada has a cat", "Hi"])
    return {
        "per_question": [row | {"conv_index": r[0], "question_index": r[1]} for row, r in zip(rows, ROWS, strict=True)]
    }


def core():
    rows = listed("question", "expectedAnswer", "generatedAnswer", "evaluationResult", ["WRONG", "CORRECT"].__getitem__)
    return {"conversations": [{"results": rows[:3]}, {"results": rows[3:]}]}


PUBLISHERS = {
    "TrueMemory": ({"details": listed("question", "gold_answer", "generated_answer", "judge_votes", votes)}, 8 / 15),
    "MIRIX": ({"detailed_results": listed("question", "answer", "response", "llm_score", int)}, 0.8),
    "EverMind": (evermind(), 8 / 15),
    "CORE": (core(), 0.8),
    "MemoryLake": (listed("question", "ground_truth", "predicted", "score", int, question_index=0, error=None), 0.8),
    "cognitive-memory": (cognitive_memory(), 0.8),
    # As the five files of EverMind's evaluation are described: a header with no metadata, and three votes.
    "eval_results.json": (eval_results(total_questions=5, accuracy=0.8), 0.8),
}


@pytest.mark.parametrize("name", PUBLISHERS)
def test_a_publishers_layout_needs_no_mapping(memtrial, name):
    document, score = PUBLISHERS[name]
    memtrial("import", save(document), *small_dataset(), "--out", "a").ok()
    assert (imported("a")["layouts"], metrics("a")["score"]) == ([name], pytest.approx(score))
    assert [answer["answer"] for answer in read_lines("a/answers.jsonl")] == SAID
    assert not any(imported("a")["rows"].values())
    if name == "cognitive-memory":
        assert read_lines("a/contexts.jsonl")[0]["passages"] == ["Ada has a cat", "Hi"]
        memtrial("diagnose", "a").ok()


def inspect_sample(id, grade, epoch=1):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": f"Question {id}?"}]
    content = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "Oslo"}]
    sample = {"id": id, "epoch": epoch, "input": messages, "target": ["Oslo"], "output": {"choices": []}}
    if grade is None:
        return sample | {"error": {"message": "timed out"}}
    scores = {"other": {"value": 0}, "match": {"value": grade}}
    usage = {"input_tokens": 10, "input_tokens_cache_read": 90, "input_tokens_cache_write": 5, "output_tokens": 1}
    return sample | {"output": {"choices": [{"message": {"content": content}}], "usage": usage}, "scores": scores}


def test_inspects_two_formats_agree_and_its_grades_are_read(memtrial):
    header = {"eval": {"task": "t", "model": "m", "scorers": [{"name": "match"}, {"name": "other"}]}}
    samples = [inspect_sample(id, grade) for id, grade in [(1, "C"), (2, "P"), (3, "I"), (10, None)]]
    with zipfile.ZipFile("log.eval", "w", zipfile.ZIP_ZSTANDARD) as log:
        log.writestr("header.json", json.dumps(header))
        for sample in reversed(samples):
            log.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
    assert "the first scorer, match" in memtrial("import", "log.eval", "--out", "a").ok().out
    memtrial("import", save(header | {"samples": samples}), "--out", "b").ok()
    assert read_lines("a/answers.jsonl") == read_lines("b/answers.jsonl")
    assert [score["score"] for score in read_lines("a/scores.jsonl")] == [1, 0.5, 0, None]
    assert next((a["question"], a["answer"]) for a in read_lines("a/answers.jsonl")) == ("Question 1?", "Oslo")
    assert metrics("a")["lengths"]["mean_prompt_tokens"] == 105
    memtrial("import", "log.eval", "--map", "verdict=scores.other.value", "--out", "c").ok()
    assert metrics("c")["score"] == 0
    memtrial("import", save(header | {"samples": [samples[0], inspect_sample(1, "I", 2)]}), "--out", "d").ok()
    assert [metrics(f"d/epoch_{n}")["score"] for n in (1, 2)] == [1, 0]


def test_each_provider_of_promptfoo_is_a_run_and_its_error_is_no_wrong_answer(memtrial):
    def row(provider, test, success, reason):
        case = {"assert": [{"type": "icontains", "value": "Oslo"}]}
        known = {"testIdx": test, "promptIdx": 0, "provider": {"id": provider}, "vars": {"question": f"{test}?"}}
        response = {} if reason == 2 else {"response": {"output": "Oslo"}}
        return known | response | {"success": success, "failureReason": reason, "testCase": case}

    rows = [row("x", 0, True, 0), row("x", 1, False, 1), row("y", 0, True, 0), row("y", 1, False, 2)]
    memtrial("import", save({"results": {"results": rows}}), "--out", "a").ok()
    assert [(metrics(f"a/{p}_prompt_0")["score"], metrics(f"a/{p}_prompt_0")["failed"]) for p in "xy"] == [
        (0.5, 0),
        (1, 1),
    ]
    assert read_lines("a/x_prompt_0/answers.jsonl")[0]["golds"] == ["Oslo"]


def test_promptfoos_repeats_are_trials_and_its_graders_error_is_no_wrong_answer(memtrial):
    def row(number):
        test, trial = divmod(number, 3)
        error = {"pass": False, "reason": "503", "metadata": {"graderError": True}}
        graded = error if number == 11 else {"pass": test > 0 or trial == 0, "reason": "As asked"}
        known = {"testIdx": number, "promptIdx": 0, "provider": {"id": "x"}, "response": {"output": "Oslo"}}
        known |= {"vars": {"question": "Where?", "context": f"{test}"}, "success": graded["pass"]}
        return known | {"failureReason": int(not graded["pass"]), "gradingResult": {"componentResults": [graded]}}

    shown = memtrial("import", save({"results": {"results": list(map(row, range(12)))}}), "--out", "a").ok().out
    found = [metrics(f"a/x_prompt_0,trial={n}") for n in range(3)]
    assert [(each["questions"], each["scored"], each["score"]) for each in found] == [
        (4, 4, 1),
        (4, 4, 0.75),
        (4, 3, 2 / 3),
    ]
    assert "1 errored" in shown
    assert "pools 3 trials" in memtrial("tables", "a", "--rows", "system", "--out", "t").ok().out


def test_zeps_harness_keeps_its_episodes_with_no_dataset(memtrial):
    results = [
        {"graph_id": f"locomo_experiment_graph_{episode}", "test_id": f"locomo_graph_{episode}_qa_{place}"}
        | {"query": question, "golden_answer": gold, "hypothesis": said, "grade": verdict, "category": "1"}
        | {"user_id": None, "context": "Facts", "completeness_grade": "COMPLETE"}
        for episode, place, question, gold, said, verdict in ROWS
    ]
    file = save({"dataset": "locomo", "metrics": {"accuracy": 0.8}, "results": results})
    for flags in (small_dataset(), ["--no-dataset"]):
        assert "agrees with what is claimed" in memtrial("import", file, *flags, "--out", "a").ok().out
        assert (metrics("a")["score"], metrics("a")["episodes"], imported("a")["rows"]["altered"]) == (0.8, 2, 0)


def test_each_filter_of_lm_eval_is_a_run(memtrial):
    rows = [
        {"doc_id": n, "doc": {"question": f"{n}?"}, "target": "4", "filtered_resps": [said], "filter": name}
        | {"metrics": ["exact_match"], "exact_match": float(said == "4")}
        for name, answers in {"strict": ["4", "[invalid]"], "flexible": ["4", "4"]}.items()
        for n, said in enumerate(answers)
    ]
    Path("samples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    memtrial("import", "samples.jsonl", "--out", "a").ok()
    assert [metrics(f"a/{name}")["score"] for name in ("strict", "flexible")] == [0.5, 1]


def test_memoryagentbenchs_own_output_covers_its_sub_dataset(memtrial):
    pairs = ("Sky?", "green"), ("Grass?", "blue")
    dataset = bench_file(episode("factconsolidation_sh_6k", *pairs), episode("factconsolidation_mh_6k", *pairs))
    data = [
        {"qa_pair_id": f"factconsolidation_sh_6k_no{n}", "query": f"Be brief. {text}", "answer": [gold]}
        | {"output": "It is green", "exact_match": False, "substring_exact_match": gold == "green"}
        for n, (text, gold) in enumerate(pairs)
    ]
    file = save({"dataset_config": {"sub_dataset": "factconsolidation_sh_6k"}, "data": data})
    for flags in (dataset, ["--no-dataset"]):
        memtrial("import", file, *flags, "--out", "a").ok()
        assert metrics("a")["by_category"]["FC-SH"]["score"] == 0.5
        assert imported("a")["rows"]["altered"] == 0


def test_a_mapping_is_a_field_if_it_names_one_and_else_jmespath(memtrial):
    rows = [
        {"Q-Text": f"{n}?", "a || b": "column", "a": "other", "Out": {"Texts": ["x", said]}, "grade": grade}
        for n, (said, grade) in enumerate([("one", 0.7), ("two", 0.1), ("three", 0.09)])
    ]
    file = save({"batches": [{"items": rows[:2]}, {"items": rows[2:]}]})
    pairs = ["question=q-text", "gold=A || B", "prediction=out.texts[-1]", "verdict=grade >= `0.1`"]
    for where in (["--map=rows=batches[].items[]"], []):
        memtrial("import", file, *where, *(f"--map={pair}" for pair in pairs), "--out", "a").ok()
        answers = [(a["question"], a["golds"], a["answer"]) for a in read_lines("a/answers.jsonl")]
        assert answers == [("0?", ["column"], "one"), ("1?", ["column"], "two"), ("2?", ["column"], "three")]
        assert [score["score"] for score in read_lines("a/scores.jsonl")] == [1, 1, 0]
    for pair, phrase in [
        ("rows=batches[", "takes JMESPath"),
        ("rows=nothing", "no rows at nothing"),
        ("id=f(x)", "f()"),
    ]:
        memtrial("import", file, *(f"--map={each}" for each in (*pairs, pair)), "--out", "b").refused(phrase)


def test_a_table_takes_jmespath_and_votes_in_a_cell(memtrial):
    Path("t.csv").write_text('system,n,said,votes\na,1,x,"[True, False]"\nb,1,y,"[1, 1]"\n')
    mapping = ["--map=id=n", "--map=prediction=said", "--map=verdict=votes"]
    memtrial("import", "t.csv", *mapping, "--map=rows=[?system == 'a']", "--out", "a").ok()
    memtrial("import", "t.csv", *mapping, "--map=run=system", "--out", "both").ok()
    assert [metrics(run)["repeat_scores"] for run in ("a", "both/a", "both/b")] == [[1, 0], [1, 0], [1, 1]]


def test_verdicts_without_predictions_are_counted_and_cannot_be_judged_again(memtrial):
    file = save([{"question": question, "correct": passed} for _, _, question, _, _, passed in ROWS])
    assert "No predictions were read" in memtrial("import", file, *small_dataset(), "--out", "a").ok().out
    assert (metrics("a")["score"], metrics("a")["complete"]) == (0.8, True)
    memtrial("run", "system=recorded", "system.path=a", "out=b").refused("without predictions")


def test_unread_yes_and_no_values_are_named(memtrial):
    file, dataset = save(json.loads(json.dumps(zep()).replace('"grade"', '"won"'))), small_dataset()
    for mapping in ([], ["--map=question=question", "--map=prediction=answer"]):
        assert "--map verdict=won" in memtrial("import", file, *dataset, *mapping, "--out", "a").ok().err
    memtrial("import", file, *dataset, "--map=verdict=won", "--out", "a").ok()
    assert (imported("a")["layouts"], metrics("a")["score"]) == (["Zep"], 0.8)


@pytest.mark.parametrize("category", [5, "5.0", "Adversarial", "category_5", "Cat 5", "5 - unanswerable", None])
def test_category_5_is_left_out_under_any_spelling(memtrial, category):
    rows = listed("q", "g", "p", "v")
    question = "Some other trap?" if category else "What is Ada's dog called?"
    rows.insert(1, {"q": question, "p": "None", "v": True, "category": category})
    mapping = [f"--map={pair}" for pair in ("question=q", "prediction=p", "verdict=v", "category=category")]
    shown = memtrial("import", save(rows), *small_dataset(), *mapping, "--out", "a").ok().out
    assert "1 row of category 5" in shown
    assert (metrics("a")["score"], any(imported("a")["rows"].values())) == (0.8, False)


@pytest.mark.parametrize(
    "foot",
    [
        ["Total", "", "", 1],
        ["", "AVERAGE:", "", "50%"],
        ["", "", "mean", 0.5],
        [2, "Total", "", 1],
        ["Total", "", "see above", 1],
    ],
)
def test_a_row_of_totals_is_no_question(memtrial, foot):
    book = openpyxl.Workbook()
    for row in (["#", "Question", "Said", "OK"], [1, "Total", "12", 1], [2, "Average age", "40", 0], foot):
        book.active.append(row)
    book.save("t.xlsx")
    mapping = ["--map=question=question", "--map=prediction=said", "--map=verdict=ok"]
    assert "Left out as totals: row 4." in memtrial("import", "t.xlsx", *mapping, "--out", "a").ok().out
    assert (metrics("a")["score"], metrics("a")["questions"]) == (0.5, 2)


def test_a_last_question_that_mentions_an_average_is_kept(memtrial):
    for last in ("2,Which measure?,mean,1", "2,Which measure?,mean,", "2,,mean,1"):
        Path("t.csv").write_text(f"id,question,prediction,correct\n1,{'One?' if 'Which' in last else ''},x,1\n{last}\n")
        memtrial("import", "t.csv", "--out", "a").ok()
        assert read_lines("a/answers.jsonl")[-1]["answer"] == "mean"


def test_a_saved_mapping_is_recognised_and_gives_the_same_run(memtrial):
    file = save({"out": [{"Q": "One?", "a": "x", "b": "y", "marks": {"final": 4}}]})
    mapping = ["--map=question=Q", "--map=prediction=b", "--map=verdict=marks.final > `3`"]
    memtrial("import", file, *mapping, "--save-layout", "mine", "--out", "a").ok()
    memtrial("import", file, "--out", "b").ok()
    assert (sums("a"), metrics("b")["score"]) == (sums("b"), 1)
    memtrial("import", file, *mapping, "--save-layout", "mine", "--out", "a").refused("not in conf/layout yet")
    Path("conf/layout/other.yaml").write_text("{rows: out, fields: {question: Q, prediction: a}}")
    memtrial("import", file, "--out", "c").refused("mine and other", "--layout")
    memtrial("import", file, "--layout", "other", "--out", "c").ok()
    assert read_lines("c/answers.jsonl")[0]["answer"] == "x"
    Path("conf/layout/other.yaml").write_text("fields: {question: Q}")
    memtrial("import", file, "--out", "d").refused("other.yaml", "prediction or verdict")


@needs_mirror
@needs_reference
@pytest.mark.parametrize(
    "name", ["memoryagentbench/knowl", "inspect/json", "inspect/eval", "promptfoo/promptfoo", "lm-eval/lm-eval"]
)
def test_a_real_harness_log_gives_its_known_score(memtrial, mirror, name):
    known = read_json(SHARED / "expected/field.json")[name]
    memtrial("import", mirror / known["files"][0]["mirror"], "--out", "a").ok()
    assert (metrics("a")["score"], metrics("a")["scored"]) == (
        pytest.approx(known["score"], abs=1e-6),
        known["questions"],
    )
    assert all(claim["holds"] for claim in imported("a")["claims"])
    assert not any(imported("a")["rows"].values())
