from pathlib import Path

import pytest
from support import conversation, locomo_file, metrics, read_lines

from memtrial.analysis.lexical import contains
from memtrial.analysis.overlap import token_f1
from memtrial.judges.verdicts import last_number, read_label, read_yes_or_no
from memtrial.llm.messages import Reply
from memtrial.models.chat import read_answer


@pytest.mark.parametrize(
    ("answer", "gold", "expected"),
    [
        ("It was THE Eiffel tower!", "an eiffel Tower", True),
        ("I don't know", "no", False),
        ("in 2023", "23", False),
        ("3.5 hours", "5", False),
        ("about 1,000 people", "1000", True),
        ("Caroline's", "Caroline", True),
        ("cafe\u0301", "café", True),
        ("她住在东京。", "东京", True),
        ("B", "A", False),
        ("option A", "A", True),
        ("anything", "%", False),
        ("Vitamin C", "Vitamin A", False),
        ("Vitamin A is the one", "the vitamin A", True),
        ("5 degrees", "-5", False),
        ("It was \N{MINUS SIGN}5", "-5", True),
        ("pages 3-5", "5", True),
        ("C#", "C++", False),
        ("in C++.", "c++", True),
        ("दाल", "दिल", False),
        ("ผมชอบแมว", "แมว", True),
        ("Ada is a nurse", "A", False),
        ("A nurse", "A", False),
        ("(a)", "A", True),
        ("A is right", "A", True),
        ("A. Paris", "A", True),
        ("I'd say B", "D", False),
        ("I think so", "I", False),
        ("No idea", "No", False),
        ("There is no record", "no", False),
        ("no-one knows", "No", False),
        ("**No**, she did not", "No", True),
        ("The answer is yes.", "Yes", True),
        ("She said yes to him", "Yes", False),
        ("€5", "$5", False),
        ("5 cats", "$5", False),
        ("$5.00", "$5", True),
        ("5 dollars", "$5", True),
        ("$5", "5", True),
        ("-$5", "$5", False),
        ("5 million dollars", "$5 million", True),
        ("50 percent", "50%", True),
        ("50 cats", "50%", False),
        ("<5", ">5", False),
        ("x > 5", ">5", True),
        ("<5", "5", False),
        ("4 -> 5", "5", True),
        ("<b>5</b>", "5", True),
        (".5", "5", False),
        ("0.5", ".5", True),
        ("5 cats", "5.0", True),
        ("50", "5.0", False),
        ("2.50", "2.5", True),
        ("5km", "5 km", True),
        ("5 kg", "5kg", True),
        ("5m", "5 m", True),
        ("15km", "5 km", False),
        ("the 1990s", "1990", False),
        ("4f3a", "4", False),
        ("at 3 p.m.", "3pm", True),
        ("in the U.S.", "US", True),
        ("USA", "U.S.A.", True),
        ("a Ph.D.", "PhD", True),
        ("J. K. Rowling", "J.K. Rowling", True),
        ("서울에 삽니다", "서울", True),
        ("집에서 울다", "서울", False),
        ("iPhone을 샀다", "iPhone", True),
        ("2023년에", "2023", True),
    ],
)
def test_the_lexical_judge_wants_whole_words(answer, gold, expected):
    assert contains(answer, gold) is expected


def test_token_f1_takes_the_best_gold():
    assert token_f1("the red red car", ["blue", "a red car"]) == pytest.approx(0.8)
    assert token_f1("", ["x"]) == 0


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ('{"label": "CORRECT"}', 1),
        ('They agree.\n```json\n{\n "reason": "{x}",\n "label": "correct"\n}\n```', 1),
        ('It is not CORRECT. {"label": "WRONG"}', 0),
        ('<think>{"label": "CORRECT"}?</think>{"label": "WRONG"}', 0),
        ("**CORRECT**", 1),
        ("INCORRECT", 0),
        ('{"label": "INCORRECT"}', 0),
        ("No, it was yesterday", None),
        ("That is not correct", None),
        ('<think>perhaps {"label": "CORRECT"}', None),
        ('{"label": "CORRECT"} or {"label": "WRONG"}', None),
        ('{"label": "PARTLY CORRECT"}', None),
        ('{"label": "CORRECT', None),
        ('{"label": "CORRECT", "reason": "it names the', None),
        ("label: CORRECT", 1),
        ("It is not the same city.\n**Verdict:** wrong", 0),
        ("{label: 'CORRECT', reason: 'it fits',}", 1),
        ('{"reason": "not WRONG, as\nit fits", "label": "CORRECT"}', 1),
        ('I must say CORRECT or WRONG. The date is wrong by an hour only.\n{"label": "CORRECT"}', 1),
        ('The answer is just {"label": "CORRECT"} and no date, so it is WRONG', None),
        ('The answer says {"label": "CORRECT"}, which is no city.\n{"label": "WRONG"}', 0),
        ('It says:\n{"label": "CORRECT"}\nThat is no city, so it is wrong.', None),
        ("", None),
    ],
)
def test_only_a_clear_verdict_is_read(reply, verdict):
    assert read_label(Reply(reply)) == verdict


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (" Paris \n", "Paris"),
        ("Steps.\n## FINAL ANSWER:\n Paris \nFINAL ANSWER: Rome", "Paris"),
        ("<think>FINAL ANSWER: Rome</think>Paris", "Paris"),
        ("<think>It is Paris", None),
        ("Steps. FINAL ANSWER: ", None),
    ],
)
def test_the_answer_follows_the_first_marker(reply, answer):
    assert read_answer(Reply(reply)) == answer


@pytest.mark.parametrize(
    "reply",
    [
        "[THINK]Tromso?[/THINK]Bergen",
        "<thinking>Tromso?</thinking>\nBergen",
        "<Reasoning>Tromso?</Reasoning> Bergen",
        "◁think▷Tromso?◁/think▷Bergen",
        "<seed:think>Tromso?</seed:think>Bergen",
        "<|begin_of_thought|>Tromso?<|end_of_thought|>Bergen",
        "<|channel|>analysis<|message|>Tromso?<|end|><|start|>assistant<|channel|>final<|message|>Bergen",
        "Tromso?</think>Bergen",
        "Bergen <reasoning>Or Tromso?</reasoning>",
    ],
)
def test_reasoning_is_no_part_of_the_answer(reply):
    assert read_answer(Reply(reply)) == "Bergen"


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("Yes.", 1),
        ("**No**", 0),
        ("No, the gold says yes", 0),
        ("Yes the response names it", 1),
        ("The response has it, so yes", 1),
        ("No errors found. Verdict: yes", 1),
        ('"Yes" is wrong. Verdict: no', 0),
        ("No doubt about it.\nAnswer: Yes", 1),
        ("No errors found.", None),
        ('"Yes" is what it said', None),
        ("I must answer yes or no", None),
    ],
)
def test_a_stated_yes_or_no_comes_before_the_first_word(reply, verdict):
    assert read_yes_or_no(Reply(reply)) == verdict


@pytest.mark.parametrize(
    ("reply", "ending", "number"),
    [
        ('{"score": 1.0, "reason": "one\ntwo"}', "stop", 1),
        ("```json\n{'score': 0.5, 'reason': 'half',}\n```", "stop", 0.5),
        ('{"score": 1.0} It is', "length", 1),
        ("{'score': 1.0} It is", "length", None),
        ('{"score": 1.0, "reason": "a } and', "stop", None),
        ('{"example": {"score": 1}, "score": 0', "stop", None),
        ('{"score": <0 or 1>}', "stop", None),
    ],
)
def test_json_is_repaired_only_if_it_is_whole(reply, ending, number):
    assert last_number(Reply(reply, ending), "score") == number


def test_bm25_recalls_dated_turns_and_its_recall_is_measured(memtrial):
    question = {"question": "Which cat?", "answer": "Tom", "category": 4, "evidence": ["D1:1", "D1:2"]}
    dataset = locomo_file(conversation(question, turns=["cat Mochi", "cat Tom", "dog Rex"]))
    memtrial("run", *dataset, "system=bm25", "system.top_k=1", "out=a").ok()
    assert read_lines("a/answers.jsonl")[0]["answer"] == "[8 May 2023] Ada: cat Tom", "a tie goes to the later turn"
    assert metrics("a")["evidence_recall"]["score"] == 0.5


@pytest.mark.parametrize(("keep", "recall"), [("start", 1), ("end", 0)])
def test_a_context_is_cut_as_chosen_and_the_choice_is_recorded(memtrial, keep, recall):
    dataset = locomo_file(conversation(("Cat?", "Mochi"), turns=["My cat is Mochi.", *["Filler."] * 50]))
    memtrial("run", *dataset, "context.max_tokens=30", f"context.keep={keep}", "out=a").ok()
    (answer,) = read_lines("a/answers.jsonl")
    assert (answer["context_tokens"], answer["evidence_recall"], metrics("a")["score"]) == (30, recall, recall)
    assert f"keep: {keep}" in Path("a/config.yaml").read_text()
