"""Cases in which a score or its caption would mislead."""

import json
from pathlib import Path

from support import bench_file, conversation, episode, locomo_file, metrics, needs_mirror, read_json, read_lines

from memtrial.adapters.zep import shortened
from memtrial.io.text import keywords


def test_empty_retrievals_are_warned_of_unless_the_system_is_the_control(memtrial):
    dataset = locomo_file(conversation(("Zebra?", "Mochi"), ("Yak?", "Tom")))
    assert "retrieval was empty for 2 of 2" in memtrial("run", *dataset, "system=bm25", "out=a").ok().err
    assert "WARNING  Empty retrievals" in memtrial("audit", "a").ok().out
    assert "empty" not in memtrial("run", *dataset, "system=none", "out=b").ok().err


def test_locomo_f1_keeps_its_rule_on_chinese_and_warns(memtrial):
    dataset = locomo_file(conversation(("她住在哪里", "东京"), turns=["她住在东京"]))
    assert "splits words at spaces" in memtrial("run", *dataset, "judge=locomo_f1", "out=a").ok().err
    assert metrics("a")["score"] == 0


def test_bm25_finds_a_korean_word_before_its_particle(memtrial):
    dataset = locomo_file(conversation(("서울?", "서울"), turns=["서울에 삽니다", "고양이를 키웁니다"]))
    memtrial("run", *dataset, "system=bm25", "system.top_k=1", "out=a").ok()
    assert metrics("a")["score"] == 1
    assert keywords("The U.S. ran 5km, $5.00") == ["u", "ran", "5km", "5.00"]


def test_a_renumbered_subset_with_a_repeated_question_pairs_either_way(memtrial):
    rows = [conversation((f"Pet {name}?", name), ("Cat?", name), ("Cat?", name), turns=[name]) for name in "XYZ"]
    memtrial("run", *locomo_file(*rows), "out=whole").ok()
    memtrial("run", *locomo_file(*rows[1:], name="part.json"), "out=part").ok()
    for order in (["whole", "part"], ["part", "whole"]):
        assert json.loads(memtrial("compare", *order, "--json").ok().out)["questions"] == 6


def test_two_flips_get_an_interval_that_agrees_with_the_sentence(memtrial):
    dataset = locomo_file(conversation(("Cat?", "Mochi"), ("Which cat?", "Mochi")))
    memtrial("run", "-m", *dataset, "system=bm25,none", "out=a").ok()
    assert "told apart: the gap is 100.00 points (95% interval -68.4 to 100.0)" in memtrial("compare", "a").ok().out


def test_zeps_query_keeps_what_differs_at_either_end():
    padding = "Follow this example. " * 50
    queries = {shortened(text) for who in ("Ada?", "Bo?") for text in (padding + who, who + padding)}
    assert [len(query) for query in queries] == [400] * 4


def test_the_memoryagentbench_experiment_adds_no_instruction_of_its_own(memtrial):
    dataset = bench_file(episode("factconsolidation_sh", ("Sky?", "green")))
    options = ["experiment=memoryagentbench", "dataset.instructions=null", "model=gpt-4o-mini"]
    shown = memtrial("prompt", *dataset, *options).ok().out
    assert "Grass is blue.\n\nSky?" in shown
    assert "few words" not in shown


def test_detqa_reads_the_answer_field(memtrial):
    reply = '{"answer": "C. The\\u00a0couple", "reasoning": "not A. Ada", "nor B"}'
    dataset = bench_file(episode("detective_qa", ("Answer?", "C. The couple"), ("Answer?", "A. Ada"), context=reply))
    memtrial("run", *dataset, "judge=memoryagentbench", "out=a").ok()
    assert [line["score"] for line in read_lines("a/scores.jsonl")] == [1, 0]


def test_a_sample_with_adversarial_questions_is_of_the_larger_whole(memtrial):
    dataset = locomo_file(conversation(("Cat?", "Mochi"), ("Dog?", "Rex")))
    assert "1 of 1,986" in memtrial("run", *dataset, "dataset.adversarial=true", "dataset.sample=1", "out=a").ok().out


def test_an_import_keeps_its_contexts(memtrial):
    rows = [{"q": "Cat?", "a": "Tom", "ok": True, "found": found} for found in (["x y", "z"], [], None)]
    Path("r.json").write_text(json.dumps([row | {"q": f"Cat {at}?"} for at, row in enumerate(rows)]))
    mapping = [f"--map={pair}" for pair in ("question=q", "prediction=a", "verdict=ok", "context=found")]
    memtrial("import", "r.json", *mapping, "--out", "a").ok()
    assert read_lines("a/contexts.jsonl") == [{"episode": "all", "passages": ["x y", "z"], "contexts": [[0, 1], []]}]
    assert [line["context"] for line in read_lines("a/answers.jsonl")] == [0, 1, None]


@needs_mirror
def test_the_first_questions_of_longmemeval_say_how_many_categories_they_cover(memtrial, mirror):
    done = memtrial("run", "dataset=longmemeval", "dataset.variant=oracle", "dataset.limit=5", "out=a").ok()
    for said in (done.err, done.out):
        assert "covers 1 of 6 categories" in said
        assert "dataset.sample" in said


@needs_mirror
def test_faulty_golds_are_found_in_a_renumbered_locomo(memtrial, mirror):
    dataset = locomo_file(*read_json(mirror / "locomo/locomo10.json")[2:])
    memtrial("run", *dataset, "system=none", "out=a").ok()
    assert "gold in 80 questions" in memtrial("audit", "a").ok().out
