"""LongMemEval, BEAM, and LoCoMo's own F1."""

import json
from collections import Counter
from pathlib import Path

import pytest
from support import conversation, locomo_file, metrics, needs_mirror, read_lines, stand_in_pin

from memtrial.config.compose import Composer
from memtrial.judges.beam import order_score
from memtrial.judges.locomo_f1 import official_f1
from memtrial.judges.verdicts import read_yes_or_no
from memtrial.llm.messages import Reply


def history(id="q1", kind="multi-session", **changes):
    return {
        "question_id": id,
        "question_type": kind,
        "question": f"How many cats, {kind}?",
        "answer": 3,
        "question_date": "2023/06/01 (Thu) 09:00",
        "answer_session_ids": ["answer_7"],
        "haystack_session_ids": ["answer_7", "x", "x", "y"],
        "haystack_dates": [f"2023/05/0{day} (Mon) 10:00" for day in (8, 1, 2, 3)],
        "haystack_sessions": [
            [
                {"role": "user", "content": "I have 3 cats.", "has_answer": True},
                {"role": "assistant", "content": "Oh."},
            ],
            [{"role": "user", "content": "First."}],
            [{"role": "user", "content": "Second."}],
            [],
        ],
    } | changes


def longmemeval_file(*rows):
    Path("lme.json").write_text(json.dumps(rows))
    return ["dataset=longmemeval", "dataset.path=lme.json"]


def test_a_history_is_in_date_order_whole_and_gives_nothing_away(memtrial):
    dataset = longmemeval_file(history("q1_abs"))
    prompt = memtrial("prompt", *dataset).ok().out
    assert prompt.index("First.") < prompt.index("Second.") < prompt.index("3 cats"), "a repeated session id is kept"
    assert "Current date: 2023/06/01 (Thu) 09:00" in prompt
    (episode,) = Composer().run(dataset).dataset.read()
    for label in ("answer_", "_abs"):
        assert label not in prompt + repr(episode.history)


def test_evidence_is_the_marked_turns_and_abstention_has_none(memtrial):
    memtrial("run", *longmemeval_file(history(), history("q2_abs")), "system=oracle", "out=a").ok()
    assert [(a["context_words"], a["evidence_recall"]) for a in read_lines("a/answers.jsonl")] == [(8, 1), (0, None)]
    assert (metrics("a")["score"], metrics("a")["abstention"]["score"]) == (0.5, 0)


@pytest.mark.parametrize(
    ("rows", "phrase"),
    [([history()] * 2, "used twice"), ([history("a"), history(haystack_dates=[])], "differ in length")],
)
def test_a_malformed_history_is_named(memtrial, rows, phrase):
    memtrial("run", *longmemeval_file(*rows)).refused("row 2", phrase)


def test_one_of_twenty_is_a_recall_of_5_and_a_hit_rate_of_100(memtrial):
    question = {"question": "Cat?", "answer": "x", "category": 1, "evidence": [f"D1:{n}" for n in range(1, 21)]}
    memtrial(
        "run", *locomo_file(conversation(question, turns=["cat"] * 20)), "system=bm25", "system.top_k=1", "out=a"
    ).ok()
    assert (metrics("a")["evidence_recall"]["score"], metrics("a")["evidence_hit_rate"]["score"]) == (0.05, 1)


KINDS = ["single-session-user", "temporal-reasoning", "knowledge-update", "single-session-preference"]


def test_each_type_of_question_has_its_own_pinned_prompt(memtrial, paid, provider):
    source = "def get_anscheck_prompt():\n" + "".join(
        f"    if x:\n        template = '{n}|{{}}|{{}}|{{}}'\n" for n in range(5)
    )
    names = ("general", "temporal", "update", "preference", "abstention")
    pins = [override for name in names for override in stand_in_pin(f"judge.prompts.{name}.pin", source, "py")]
    rows = [*(history(kind, kind) for kind in KINDS), history("q_abs", KINDS[1])]
    provider.script = lambda call: "Yes." if call.prompt[0] == "4" else "No, it was yesterday"
    run = ["run", *longmemeval_file(*rows), paid[1], "system=none", "out=a"]
    memtrial(*run, "judge=longmemeval", *pins).ok()
    assert sorted(call.prompt for call in provider.calls) == [
        f"{n}|How many cats, {kind}?|3|Unknown" for n, kind in enumerate([*KINDS, KINDS[1]])
    ]
    assert (provider.calls[0].body["model"], provider.calls[0].body["max_completion_tokens"]) == ("gpt-6-luna", 10)
    assert (metrics("a")["score"], metrics("a")["category_mean"]["score"]) == (0.2, 0.125)
    memtrial(*run, "judge=longmemeval").refused("evaluate_qa.py")
    memtrial(*run, "judge=longmemeval_offline").ok()
    assert len(provider.calls) == 10


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [("**Yes**", 1), ("No, it was yesterday", 0), ("Answer: no", 0), ("Yesterday", None), ("<think>yes", None)],
)
def test_yes_or_no(reply, verdict):
    assert read_yes_or_no(Reply(reply)) == verdict


@needs_mirror
def test_longmemeval_on_real_data(memtrial, mirror):
    memtrial("run", "dataset=longmemeval", "dataset.variant=oracle", "system=oracle", "out=a").ok()
    found = metrics("a")
    assert (found["questions"], found["abstention"]["questions"], found["evidence_recall"]["questions"]) == (
        500,
        30,
        470,
    )
    sample = Composer().run(
        ["dataset=longmemeval", f"dataset.path='{mirror}/longmemeval/longmemeval_s_cleaned_sample.json'"]
    )
    texts = {episode.questions[0].id: episode.history.text for episode in sample.dataset.read()}
    assert texts["58bf7951"].count("\n=== Session ") + 1 == 57
    assert not [id for id, text in texts.items() if id in text]


def beam_folder(plans=False):
    messages = [
        {"role": "user", "id": 0, "content": "Build login.\nBuild search.", "time_anchor": "March-15-2024"},
        {"role": "assistant", "id": 1, "content": "Sure."},
    ]
    batches = [{"batch_number": 1, "time_anchor": None, "turns": [messages]}]
    questions = {
        "knowledge_update": [
            {"question": "Login?", "answer": "a", "rubric": ["half", "full"], "source_chat_ids": {"x": [0]}}
        ],
        "event_ordering": [{"question": "Search, then login?", "answer": "b", "rubric": ["login", "search"]}],
    }
    Path("beam/1/probing_questions").mkdir(parents=True)
    Path("beam/1/chat.json").write_text(json.dumps([{"plan-1": batches}] if plans else batches))
    Path("beam/1/probing_questions/probing_questions.json").write_text(json.dumps(questions))
    return ["dataset=beam", "dataset.path=beam"]


@pytest.mark.parametrize(("half_credit", "score"), [("false", 0.5), ("true", 0.75)])
def test_beam_truncates_half_marks_and_ranks_events(memtrial, paid, provider, half_credit, score):
    def judge(call):
        if call.judging:
            event, line = call.prompt.splitlines()
            return "YES" if event.split()[-1] in line else "NO"
        return json.dumps({"score": 0.5 if "item: half" in call.prompt else 1.0, "reason": "{}"})

    provider.script = judge
    memtrial("run", *beam_folder(), paid[1], "judge=beam_offline", f"judge.half_credit={half_credit}", "out=a").ok()
    assert read_lines("a/answers.jsonl")[1]["answer"] == "Build search.\nuser: Build login."
    assert [row["score"] for row in read_lines("a/scores.jsonl")] == [score, 0]


def test_beams_pinned_prompts_are_filled_as_its_authors_fill_them(memtrial, paid, provider):
    source = 'unified_llm_judge_base_prompt = "<question>|<rubric_item>|<llm_response>|{x}"'
    provider.script = lambda call: '{"score": 1}'
    pin = stand_in_pin("judge.rubric_prompt.pin", source, "py")
    memtrial("run", *beam_folder(plans=True), paid[1], "judge=beam", *pin, "system=none", "dataset.limit=1").ok()
    assert {call.prompt for call in provider.calls} == {f"<question>|{item}|Unknown|{{x}}" for item in ("half", "full")}


def test_order_scores():
    assert (order_score(list("abc"), list("abc")), order_score(list("abc"), list("cba"))) == (1, 0)
    assert order_score(list("abc"), list("acb")) == pytest.approx(2 / 3)
    assert order_score(["a"], ["a"]) == 1


@needs_mirror
def test_beam_on_real_data(memtrial, mirror):
    run = ["run", "dataset=beam", "dataset.conversations=1", "system=oracle"]
    memtrial(*run, "out=a").ok()
    memtrial(*run, f"dataset.path={mirror}/beam/100K/1/chat.json", "out=b").ok()
    assert Path("a/SHA256SUMS").read_text() == Path("b/SHA256SUMS").read_text()
    assert set(Counter(answer["category"] for answer in read_lines("a/answers.jsonl")).values()) == {2}
    assert (metrics("a")["questions"], metrics("a")["evidence_recall"]["questions"]) == (20, 18)
    prompt = memtrial(
        "prompt", "dataset=beam", "dataset.conversations=1", "system=oracle", "--question", "beam_1_event_ordering_0"
    )
    assert "[15 March 2024] user:" in prompt.out


@pytest.mark.parametrize(
    ("answer", "gold", "category", "f1"),
    [
        ("running and the races", "Runs, race", "single-hop", 1),
        ("camping", "camping, pottery class", "multi-hop", 0.5),
        ("Likely no", "Likely no; she said so", "open-domain", 1),
        ("It is not mentioned.", "Not mentioned", "adversarial", 1),
        ("Mochi", "Not mentioned", "adversarial", 0),
    ],
)
def test_locomos_own_f1(answer, gold, category, f1):
    assert official_f1(answer, gold, category) == f1


def test_category_5_is_scored_as_abstention(memtrial, paid, provider):
    tempting = {"question": "Dog?", "adversarial_answer": "Mochi", "category": 5}
    provider.script = lambda call: "Not mentioned" if call.question == "Dog?" else "Mochi cake"
    dataset = locomo_file(conversation(tempting, ("Cat?", "Mochi")))
    memtrial("run", *dataset, *paid[:2], "dataset.adversarial=true", "judge=locomo_f1", "out=a").ok()
    assert (metrics("a")["abstention"]["score"], metrics("a")["score"]) == (1, pytest.approx(5 / 6))
    assert not Path("a/eval_results.json").exists()
