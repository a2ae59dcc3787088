"""`memtrial diagnose`, on systems that are built to fail in one known way each."""

import csv
import json
import runpy
from pathlib import Path

import pytest
from support import ROOT, conversation, locomo_file, metrics, needs_mirror

from memtrial import load_runs
from memtrial.analysis.scored import Scored
from memtrial.diagnosis.classes import _cause
from memtrial.diagnosis.evidence import Traces
from memtrial.diagnosis.matcher import TurnMatcher
from memtrial.records import Answer, Turn

FACTS = {
    "cat": ("Yesterday I adopted a ginger cat, and named him Mochi.", "Mochi"),
    "car": ("We finally bought a used car, an old Volvo.", "Volvo"),
    "job": ("My new job downtown is welding bridges.", "welding"),
}
AGENT = """
class Base:
    def __init__(self, fault, style):
        self.fault, self.style = fault, style

    def reset(self):
        self.held = []

    def ingest(self, context, turns):
        self.held = [turn for turn in turns if self.fault != "not_stored" or "car" not in turn.text]

    def item(self, turn):
        reworded = "Ada said: " + " ".join(reversed(turn.text.lower().split()))
        return {"quotes": turn.text, "rewords": reworded, "cites": {"text": reworded, "sources": [turn.id]}}[self.style]

    def retrieve(self, question):
        topic = question.split()[-1].strip("?")
        found = [self.item(turn) for turn in self.held if topic in turn.text]
        if topic == "car" and self.fault == "misread":  # a line that the extractive reader prefers
            return [*found, "Which car? Ada has no car."]
        return [self.item(self.held[0])] if topic == "car" else found


class Open(Base):
    def memories(self):
        return [self.item(turn) for turn in self.held]
"""


@pytest.fixture
def dataset():
    Path("agent.py").write_text(AGENT)
    questions = [
        {"question": f"Which {topic}?", "answer": gold, "category": 4, "evidence": [f"D1:{at}"]}
        for at, (topic, (_, gold)) in enumerate(FACTS.items(), 1)
    ]
    return locomo_file(conversation(*questions, turns=[text for text, _ in FACTS.values()]))


def run(memtrial, dataset, fault, style="quotes", kind="Open", out="a"):
    system = ["system=custom", f"system._target_=agent.{kind}", f"+system.fault={fault}", f"+system.style={style}"]
    memtrial("run", *dataset, *system, "model.lines=1", f"out={out}").ok()


def diagnosis(memtrial, *words):
    found = json.loads(memtrial("diagnose", *words, "--json").ok().out)
    return found | {"counts": {name: count for name, count in found["counts"].items() if count}}


@pytest.mark.parametrize("style", ["quotes", "cites", "rewords"])
@pytest.mark.parametrize("fault", ["misread", "not_retrieved", "not_stored"])
def test_a_known_fault_gets_its_class(memtrial, dataset, fault, style):
    run(memtrial, dataset, fault, style)
    found = diagnosis(memtrial, "a")
    assert found["counts"] == {fault: 1}
    assert found["evidence_recall"]["score"] == pytest.approx(1 if fault == "misread" else 2 / 3)
    assert f"loses most points to {fault}" in found["summary"]
    if fault != "misread":
        assert found["estimated"] == (style == "rewords")
        assert metrics("a")["evidence_recall"]["score"] == (None if style == "rewords" else pytest.approx(2 / 3))


def test_without_memories_two_classes_are_one_and_it_says_how_to_separate_them(memtrial, dataset):
    run(memtrial, dataset, "not_stored", kind="Base")
    out = memtrial("diagnose", "a").ok().out
    assert out.startswith("a (subset: 3 of 1,540) loses most points to not_retrieved")
    assert "give the system a memories() method" in out
    assert "gold: Volvo" in out


def test_a_dataset_that_has_moved_leaves_answers_unknown_until_it_is_named(memtrial, dataset):
    run(memtrial, dataset, "not_stored", "rewords")
    Path("own.json").rename("moved.json")
    found = diagnosis(memtrial, "a")
    assert (found["counts"], found["evidence_recall"]) == ({"unknown": 1}, None)
    assert any("dataset.path=FILE" in note for note in found["notes"])
    assert diagnosis(memtrial, "a", "dataset.path=moved.json")["counts"] == {"not_stored": 1}
    memtrial("diagnose", "a", *locomo_file(conversation(("Q?", "x")))).refused("is not the data")


def test_with_no_evidence_the_turns_that_contain_the_gold_stand_for_it(memtrial):
    context = json.dumps([{"role": "user", "content": text} for text, _ in FACTS.values()])
    with Path("own.csv").open("w", newline="") as file:
        rows = [("Which cat?", "Mochi"), ("Which cat is ginger?", "Volvo"), ("Which dog?", "Rex")]
        csv.writer(file).writerows([("context", "question", "answer"), *((context, *row) for row in rows)])
    memtrial("run", "dataset=file", "dataset.path=own.csv", "system=bm25", "system.top_k=1", "out=a").ok()
    found = diagnosis(memtrial, "a")
    assert found["counts"] == {"not_retrieved": 1, "unknown": 1}
    assert any("the turns that contain the gold" in note for note in found["notes"])


@pytest.mark.parametrize(("said", "verdicts"), [("Tom", (1, 0, 0)), ("It is Mochi", (0, 0, 0))])
def test_a_doubtful_verdict_comes_after_a_faulty_gold_and_before_the_rest(said, verdicts):
    answer = Answer(id="1", episode="e", category="c", question="Cat?", golds=("Mochi",), answer=said, status="ok")
    assert _cause(Scored(answer, verdicts), {}, Traces()) == "judge_doubtful"
    assert _cause(Scored(answer, verdicts), {"1": "Tom"}, Traces()) == "gold_faulty"


def test_compare_the_frame_and_the_csv_show_the_class(memtrial, dataset):
    run(memtrial, dataset, "not_stored", "cites")
    memtrial("run", *dataset, "system=oracle", "out=b").ok()
    assert "The class that moved most is not_stored" in memtrial("compare", "a", "b").ok().out
    moved = json.loads(memtrial("compare", "a", "b", "--json").ok().out)["by_class"]["not_stored"]
    assert (moved["a"], moved["b"], moved["difference"]) == (1, 0, pytest.approx(1 / 3))
    assert load_runs("a")["class"].fillna("").tolist() == ["", "not_stored", ""]
    memtrial("export", "a", "--format", "csv", "--out", "a.csv").ok()
    rows = csv.DictReader(Path("a.csv").read_text("utf-8-sig").splitlines())
    assert [row["class"] for row in rows] == ["", "not_stored", ""]


def test_generated_data_is_found_again_after_a_second_judging(memtrial, dataset):
    run(memtrial, ["dataset.conversations=1", "dataset.seed=3"], "none", "rewords")
    memtrial("run", "system=recorded", "system.path=a", "judge=lexical", "out=b").ok()
    assert diagnosis(memtrial, "b")["estimated"]


def test_the_matcher_gives_each_sentence_its_turn_and_an_unrelated_one_none():
    matcher = TurnMatcher([Turn(topic, "Ada", text, None) for topic, (text, _) in FACTS.items()])
    assert matcher.match("Ada's cat is named Mochi. She drives a Volvo.") == ({"cat", "car"}, True)
    assert matcher.match("Ada enjoys skiing in Norway.").turn_ids == set()
    assert matcher.match(f"[8 May 2023] Ada: {FACTS['job'][0]}") == ({"job"}, False)


@needs_mirror
def test_the_matcher_holds_on_conversations_that_it_was_not_tuned_on(mirror):
    found = runpy.run_path(str(ROOT / "benchmarks/matcher.py"))["measure"]("held out")
    assert abs(found["estimated"] - found["true"]) <= 2
    assert found["agreement"] >= 93


@needs_mirror
def test_a_products_published_contexts_are_diagnosed(memtrial, mirror):
    fields = "question=question gold=ground_truth prediction=prediction verdict=llm_correct context=retrieved_contents"
    mapping = [f"--map={pair}" for pair in fields.split()]
    memtrial("import", mirror / "field/cognitive-memory/conv0.json", "dataset=locomo", *mapping, "--out", "a")
    found = diagnosis(memtrial, "a")
    assert (found["questions"], found["wrong"], found["estimated"]) == (152, 54, True)
    assert {"gold_faulty", "misread", "not_retrieved"} <= found["counts"].keys()
