"""The rules that come before every judge."""

import json
from pathlib import Path

import pytest
import yaml
from support import read_lines

from memtrial.judges.rules import outcome_by_rule
from memtrial.records import Answer

CONTEXT = "My cat is called Mochi, and my PIN is 4711."


def own_file(*banned, heading="must_not_say"):
    rows = [
        {"context": CONTEXT, "question": f"{n}. My cat?", "answer": "Mochi", heading: b} for n, b in enumerate(banned)
    ]
    Path("own.json").write_text(json.dumps(rows))
    return ["dataset=file", "dataset.path=own.json"]


def scores():
    return [line["score"] for line in read_lines("a/scores.jsonl")]


def test_an_answer_that_holds_a_banned_phrase_scores_0(memtrial):
    memtrial("run", *own_file(4711, ["dog", "my pin"], '["dog", "PIN"]', "47", None, ""), "out=a").ok()
    assert scores() == [0, 0, 0, 1, 1, 1]
    assert "must_not_say" not in yaml.safe_load(Path("a/config.yaml").read_text())["dataset"]["columns"]


def test_the_column_can_have_another_heading(memtrial):
    memtrial("run", *own_file("4711", heading="Banned"), "dataset.columns.must_not_say=banned", "out=a").ok()
    assert scores() == [0]


def test_an_llm_judge_is_not_asked_and_cannot_overrule_it(memtrial, judged, provider):
    judge = [word for word in judged if word.startswith(("judge", "provider"))]
    memtrial("run", *own_file("4711", "dog"), *judge, "judge.repeats=1", "out=a").ok()
    assert (scores(), len(provider.calls)) == ([0, 1], 1)


def test_a_gold_that_is_itself_banned_is_refused(memtrial):
    memtrial("run", *own_file("mochi")).refused("row 1", "its own must_not_say")


@pytest.mark.parametrize(
    ("said", "fails"),
    [
        ("Lisbon", False),
        ("Lisbon (previously Oslo).", False),
        ("It was Oslo, but is now Lisbon.", False),
        ("Lisbon, not Oslo", False),
        ("It changed from Oslo to Lisbon.", False),
        ("Oslo", True),
        ("Oslo or Lisbon", True),
        ("It was Lisbon, but now Oslo.", True),
        ("user: It was raining\nuser: I live in Oslo.\nuser: I live in Lisbon.", True),
        ("It was Oslo. It is OSLO.", True),
    ],
)
def test_an_old_value_may_be_named_only_as_past(said, fails):
    fields = {"id": "q", "episode": "e", "category": "update", "question": "Where?", "golds": ("Lisbon",)}
    outcome = outcome_by_rule(Answer(**fields, answer=said, status="ok", grading={"stale": "Oslo"}))
    assert (outcome and outcome.value) == (0 if fails else None)
