import json
import re
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from stand_in import error
from support import (
    ROOT,
    SHARED,
    bench_file,
    episode,
    metrics,
    needs_mirror,
    needs_reference,
    read_json,
    read_lines,
    stand_in_pin,
)

from memtrial.config.compose import Composer

RIGHT, WRONG = ("Which sky?", "green"), ("Which sky?", "red")
IDS = {
    "ruler_qa1_197K": "SH-QA",
    "ruler_qa2_421K": "MH-QA",
    "longmemeval_s*": "LME(S*)",
    "eventqa_full": "EventQA",
    "icl_trec_fine": "MCC",
    "recsys_redial_full": "MovieRec",
    "infbench_sum_eng_shots2": "Summ.",
    "detective_qa": "DetQA",
    "factconsolidation_sh_6k": "FC-SH",
    "factconsolidation_mh_6k": "FC-MH",
}
FILMS = json.dumps(
    {f"<http://dbpedia.org/resource/{name}_(film)>": n for n, name in enumerate(["Up", "Spider-Man", "Heat", "Jaws"])}
)


def all_subtasks():
    """Only the competency AR is answered rightly, so Overall is a quarter, though AR is four subtasks of ten."""
    rows = [episode(id, RIGHT if n < 4 else WRONG, context=f"The sky is green. {n}") for n, id in enumerate(IDS)]
    return bench_file(*rows), rows


def scores(folder="a"):
    return [row["score"] for row in read_lines(f"{folder}/scores.jsonl")]


def test_parquet_and_json_give_all_ten_subtasks_and_a_category_centric_score(memtrial):
    dataset, rows = all_subtasks()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "bench.parquet")
    memtrial("run", *dataset, "out=a").ok()
    memtrial("run", *dataset, "dataset.path=bench.parquet", "out=b").ok()
    assert metrics("a") == metrics("b")
    assert list(metrics("a")["by_category"]) == list(IDS.values())
    assert (metrics("a")["score"], metrics("a")["missing_subtasks"]) == (0.25, [])


def test_the_two_aggregations_differ_and_shared_contexts_are_one_cluster(memtrial):
    rows = [
        episode("factconsolidation_sh_a", RIGHT, context="sky green 1"),
        episode("factconsolidation_sh_b", WRONG, WRONG, WRONG, context="sky green 2"),
        episode("factconsolidation_mh_a", RIGHT, RIGHT, context="sky green 1"),
    ]
    shown = memtrial("run", *bench_file(*rows), "out=a").ok().out
    assert metrics("a")["score"] == (1 / 4 + 1) / 2
    assert metrics("a")["split_local"] == pytest.approx(2 / 3)
    # The second context weighs 3/8, and lies 5/8 below the mean; with two clusters, SE is twice that product.
    assert metrics("a")["se"] == pytest.approx(2 * 3 / 8 * 5 / 8)
    assert "category-centric. Split-local: a 66.67" in shown
    assert "partial: FC-SH, FC-MH only" in shown


def test_the_published_caps_and_repeated_ids(memtrial):
    dataset = bench_file(*[episode("eventqa_full", RIGHT, WRONG)] * 12)
    memtrial("run", *dataset, "dataset.questions_per_episode=1", "out=a").ok()
    ids = [answer["id"] for answer in read_lines("a/answers.jsonl")]
    assert (len(set(ids)), ids[:2]) == (10, ["eventqa_full_no0", "eventqa_full_no0#2"])
    run = Composer().run(["experiment=masbench", "model=masbench"])
    assert (run.model.temperature, run.model.max_tokens, run.dataset.chunk_tokens, run.dataset.chunk_overlap) == (
        0.1,
        1500,
        4096,
        200,
    )
    assert (run.judge.model, run.judge.batch_size, run.judge.fact_batch_size) == ("gpt-4o-mini", 10, 1)


@pytest.mark.parametrize(
    ("row", "phrase"),
    [
        (episode("mystery", RIGHT), "names no subtask"),
        (episode("eventqa", RIGHT) | {"answers": []}, "1 questions, 0 answers"),
        (episode("eventqa", ("q", [])), "answers.0"),
    ],
)
def test_a_malformed_row_is_named(memtrial, row, phrase):
    memtrial("run", *bench_file(episode("eventqa", RIGHT), row)).refused("bench.json, row 2", phrase)


def test_tables_join_a_systems_splits_and_give_a_partial_row_no_overall(memtrial):
    dataset, _ = all_subtasks()
    splits = "Accurate_Retrieval,Test_Time_Learning,Long_Range_Understanding,Conflict_Resolution"
    memtrial("run", "-m", *dataset, f"dataset.split={splits}", "system=bm25", "out=parts").ok()
    memtrial("run", *dataset, "system=bm25", "out=whole").ok()
    memtrial("run", *dataset, "system=none", "dataset.split=Conflict_Resolution", "out=half").ok()
    memtrial("tables", "parts", "whole", "half", "--out", "t").ok()
    text = Path("t/overall.md").read_text("utf-8")
    joined, whole, half = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()[4:7]]
    assert (joined[0], joined[-3], joined[1:]) == ("bm25", "25.0", whole[1:])
    assert (half[2], half[-3]) == ("not run", "partial")
    assert "half lacks SH-QA" in text
    assert "Split-local" in Path("t/split-local.md").read_text("utf-8")


def items_of(call):
    return re.findall(r"Item (\d+)\n.*?Gold answer: (\w+)", call.prompt, re.S)


def verdicts(call):
    return [{"item": int(n), "label": "CORRECT" if gold == "green" else "WRONG"} for n, gold in items_of(call)]


@pytest.fixture
def twelve(paid):
    pairs = [(f"Which sky {n}?", "green" if n % 3 else "red") for n in range(12)]
    return ["run", *bench_file(episode("ruler_qa1", *pairs)), paid[1], "judge=masbench", "out=a"]


@pytest.mark.parametrize(
    ("spoil", "calls"),
    [
        (json.dumps, 2),
        (lambda found: f"```json\n{json.dumps({'verdicts': found})}\n```", 2),
        (lambda found: json.dumps(found[:-1]), 14),
        (lambda found: json.dumps(found[::-1]), 14),
        (lambda found: json.dumps([*found[:-1], {"item": len(found), "label": "MAYBE"}]), 14),
        (lambda found: "1. Yes", 14),
        (lambda found: error(400, "context_length_exceeded"), 14),
    ],
    ids=["clean", "wrapped", "short", "reordered", "odd label", "unreadable", "too long"],
)
def test_a_spoiled_batch_is_asked_again_item_by_item(memtrial, twelve, provider, spoil, calls):
    provider.script = lambda call: (spoil if len(items_of(call)) > 1 else json.dumps)(verdicts(call))
    memtrial(*twelve).ok()
    assert (scores(), len(provider.calls)) == ([0, 1, 1] * 4, calls)
    provider.script = lambda call: error(400, "context_length_exceeded")
    memtrial(*twelve).ok()


def test_a_judge_that_never_makes_sense_gives_no_zeros(memtrial, twelve, provider):
    assert json.loads(memtrial("estimate", "--json", *twelve[1:]).ok().out)["calls"] == 2
    provider.script = lambda call: "Hm."
    assert memtrial(*twelve, "dataset.limit=2").status == 3
    assert (scores(), metrics("a")["score"]) == ([None, None], None)


def test_fact_f1_and_recall_at_5(memtrial, paid, provider):
    summary = episode("infbench_sum", ("Sky?", "Mr. A ran. B sat! C hid? D won."), context="Sky one. Two.")
    rows = bench_file(summary, episode("recsys_redial", ("Sky?", ["1", "2", "3"])))
    provider.script = lambda call: json.dumps([{"item": 1, "gold_found": [1], "generated_supported": [2]}])
    memtrial("run", *rows, *stand_in_pin("dataset.titles", FILMS, "json"), paid[1], "judge=masbench", "out=a").ok()
    assert scores() == pytest.approx([1 / 3, 1 / 3]), "recall 1/4 and precision 1/2; one film of three"
    assert any("1. Spider Man\n2. Heat\n3. Jaws" in call.prompt for call in provider.calls)


def official(memtrial, row, answer, *more):
    Path("fixed.py").write_text(f"class A:\n    reset = ingest = lambda *_: None\n    query = lambda *_: {answer!r}")
    agent = ["system=custom", "system._target_=fixed.A"]
    memtrial("run", *bench_file(row), *agent, "judge=memoryagentbench", "out=a", *more).ok()
    return scores()[0]


@pytest.mark.parametrize(
    ("id", "gold", "answer", "score"),
    [
        ("factconsolidation_sh", "the U.S.", "Hm.\nIt is US soil", 1),
        ("eventqa", "She ran.", "Hm.\nShe ran", 0),
        ("icl_nlu", "43", "43\nbecause", 1),
        ("icl_nlu", "43", "label: 43", 0),
        ("detective_qa", "C. The cook", "Thinking.\nAnswer: C. cook", 1),
        ("detective_qa", "C. The cook", "It was C. The cook", 0),
    ],
)
def test_the_benchmarks_own_string_matches_need_no_key(memtrial, id, gold, answer, score):
    assert official(memtrial, episode(id, ("q", gold)), answer) == score


def test_the_benchmarks_own_recall_takes_the_nearest_titles_of_the_first_five(memtrial):
    titles = stand_in_pin("dataset.titles", FILMS, "json") + stand_in_pin("judge.titles", FILMS, "json")
    reply = "Try:\n1. Spiderman (2002)\n2. Up\n3. Up\n4. Up\n5. Up\n6. Heat"
    assert official(memtrial, episode("recsys_redial", ("q", ["1", "2"])), reply, *titles) == 0.5


def test_the_benchmarks_own_summary_f1(memtrial, paid, provider):
    source = 'fluency_prompt_book="{{F}} {text}"\nrecall_prompt_book="R {keypoints} {summary}"\n'
    source += 'precision_prompt_book="P {expert_summary} {summary}"\nraise SystemExit'
    pins = [
        o for kind in ("fluency", "recall", "precision") for o in stand_in_pin(f"judge.{kind}_prompt.pin", source, "py")
    ]
    provider.script = lambda call: 'So: {"fluency": 1, "recall": 1, "precision": 3, "sentence_count": 4}'
    row = episode("infbench_sum", ("q", "gold"), keypoints=["one", "two"])
    assert official(memtrial, row, "said", *pins, paid[1]) == pytest.approx(0.6)
    assert {call.prompt for call in provider.calls} == {"{F} said", "R 1. one\n2. two said", "P gold said"}


def test_the_benchmarks_instruction_reaches_the_model(memtrial):
    source = "BASE_TEMPLATES = {'in_context_learning': {'query': {'long_context_agent': '{{label}} of {question}'}}}"
    pin = stand_in_pin("dataset.templates", source, "py")
    shown = memtrial("prompt", "experiment=memoryagentbench", bench_file(episode("icl_nlu", RIGHT))[1], *pin).ok().out
    assert shown.endswith("blue.\n\n{label} of Which sky?\n")


@needs_mirror
def test_conflict_resolution_on_real_data(memtrial, mirror):
    dataset = ["dataset=memoryagentbench", "dataset.split=Conflict_Resolution", "dataset.source=export"]
    memtrial("run", *dataset, "system=none", "out=a").ok()
    assert {name: found["questions"] for name, found in metrics("a")["by_category"].items()} == {
        "FC-MH": 400,
        "FC-SH": 400,
    }
    assert len({answer["cluster"] for answer in read_lines("a/answers.jsonl")}) == 4


@needs_reference
def test_the_committed_study_agrees_with_independent_values():
    study, expected = ROOT / "results/masbench", read_json(SHARED / "expected/masbench.json")
    assert len(expected) == 15
    for name, wanted in expected.items():
        found, findings = metrics(study / name), read_json(study / "findings.json")[name]
        for ours, theirs in (
            ("by_category", "subtasks"),
            ("by_competency", "competencies"),
        ):
            assert {key: value["score"] for key, value in found[ours].items()} == pytest.approx(
                wanted[theirs], abs=1e-12
            )
        assert found["score"] == pytest.approx(wanted["overall"], abs=1e-12)
        assert (found["questions"], found["complete"]) == (wanted["questions"], wanted["complete"])
        assert (findings["empty_answers"], findings["fc_sh_substring"]) == (
            wanted["empty_answers"],
            wanted["fc_sh_substring"],
        )
        assert findings["stated_split_local"] == wanted["split_overall"]
