"""Runs through the real SDK, over HTTP, when nothing goes wrong at the provider."""

import os
import time
from pathlib import Path

import pytest
from stand_in import StandIn, completion
from support import KEY, conversation, locomo_file, metrics, read_json, read_lines, shell, sums


def test_a_run_is_judged_sealed_and_free_to_repeat(memtrial, judged, provider):
    shown = memtrial("run", *judged, "out=a").ok()
    assert (len(provider.answers), len(provider.verdicts)) == (28, 3 * len({c.prompt for c in provider.verdicts}))
    assert metrics("a")["score"] == 24 / 28
    assert metrics("a")["by_category"]["date"]["score"] == 0
    assert read_json("a/eval_results.json")["correct"] == 24
    assert len(read_lines("a/scores.jsonl")) == 84
    assert provider.url in shown.err.partition("Answering")[0], "it first says where it will send"
    shell("sha256sum", "-c", "SHA256SUMS", cwd="a").ok()

    provider.reset()
    del os.environ["OPENAI_API_KEY"]
    assert "Spent $0.00 on 0 calls" in memtrial("run", *judged, "concurrency=1", "out=b").ok().err
    assert not provider.calls
    assert sums("a") == sums("b")


def test_the_key_goes_to_the_provider_and_into_no_file(memtrial, judged, provider, tmp_path):
    shown = memtrial("run", *judged, "out=a").ok()
    assert {call.headers["authorization"] for call in provider.calls} == {f"Bearer {KEY}"}
    assert KEY not in shown.out + shown.err
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_a_request_holds_only_what_was_configured(memtrial, paid, provider):
    memtrial("run", *paid, "dataset.limit=1").ok()
    assert provider.calls[0].body.keys() == {"model", "temperature", "messages"}
    assert provider.calls[0].body["temperature"] == 0


@pytest.mark.parametrize(
    ("name", "key", "model"),
    [
        ("openrouter", "router-key", "openai/gpt-4o-mini"),
        ("groq", "groq-key", "gpt-4o-mini"),
        ("local", "none", "gpt-4o-mini"),
    ],
)
def test_each_provider_gets_its_own_key_and_model_name(memtrial, paid, provider, name, key, model):
    os.environ.update(OPENROUTER_API_KEY="router-key", GROQ_API_KEY="groq-key", OPENAI_ORG_ID="org-1")
    memtrial("run", *paid, f"provider={name}", "dataset.limit=1").ok()
    (call,) = provider.calls
    assert (call.headers["authorization"], call.body["model"]) == (f"Bearer {key}", model)
    assert "openai-organization" not in call.headers


def test_the_judge_can_have_a_provider_of_its_own(memtrial, judged, provider):
    with StandIn() as other:
        own = ["judge.provider=groq", f"judge.provider.base_url={other.url}", "judge.model=j", "judge.repeats=1"]
        memtrial("run", *judged, *own).refused("GROQ_API_KEY")
        assert not provider.calls, "no answer is bought that could not be judged"
        os.environ["GROQ_API_KEY"] = "groq-key"
        memtrial("run", *judged, *own).ok()
        other.shutdown()
    assert not provider.verdicts
    assert {(call.headers["authorization"], call.body["model"]) for call in other.calls} == {("Bearer groq-key", "j")}


def test_a_missing_key_names_the_provider_whose_key_is_present(memtrial, paid, provider):
    os.environ["GROQ_API_KEY"] = os.environ.pop("OPENAI_API_KEY")
    memtrial("run", *paid, "out=a").refused("OPENAI_API_KEY", "provider=groq")
    memtrial("run", "-m", *paid, "trial=0,1", "out=a").refused("OPENAI_API_KEY", "provider=groq")
    assert not provider.calls
    assert not Path("a").exists()


def test_identical_requests_share_a_call_but_trials_and_addresses_do_not(memtrial, paid, provider):
    provider.script = lambda call: f"reply {call.number}"
    run = ["run", *paid[:2], *locomo_file(conversation(("Same?", "x"), ("Same?", "y"))), "out=a"]
    memtrial(*run).ok()
    assert [answer["answer"] for answer in read_lines("a/answers.jsonl")] == ["reply 0", "reply 0"]
    memtrial(*run, "trial=1").ok()
    memtrial(*run, f"provider.base_url={provider.url}/").ok()
    assert len(provider.calls) == 2
    memtrial(*run, f"provider.base_url={provider.url}/other").ok()
    assert len(provider.calls) == 3


def test_anyones_text_stays_as_typed(memtrial, judged, provider):
    odd = "{context} {question} {generated_answer} ${oc.env:HOME} ${ 100% & | \\1 \u2028"
    Path("mine.txt").write_text("\ufeff${x} {other} %s\r\n{context}\r\nQ: {question}", "utf-8", newline="")
    provider.script = lambda call: None if call.judging else odd + "."
    dataset = locomo_file(conversation((odd, odd), turns=[odd]))
    memtrial("run", *(o for o in judged if "conversations" not in o), *dataset, "prompt.file=mine.txt", "out=a").ok()
    session = "=== Session 1 (1:56 pm on 8 May, 2023) ==="
    assert provider.answers[0].prompt == f"${{x}} {{other}} %s\n{session}\n[13:56:00] Ada: {odd}\n\nQ: {odd}"
    assert provider.verdicts[0].prompt == f"Question: {odd}\nGold: {odd}\nSaid: {odd}."
    assert read_lines("a/answers.jsonl")[0]["answer"] == odd + "."


def test_a_prompt_is_shown_copied_and_edited_with_no_call(memtrial, paid, provider):
    shown = memtrial("prompt", "system=bm25", "--question", "synthetic_0_qa1").ok().out
    memtrial("prompt", "--copy", "mine").ok()
    memtrial("prompt", "--copy", "mine").refused("exists already")
    memtrial("prompt", "--question", "nope").refused("synthetic_0_qa0")
    assert not provider.calls
    memtrial("run", *paid, "system=bm25", "prompt=mine", "dataset.limit=2").ok()
    assert shown in [call.prompt for call in provider.calls]
    Path("conf/prompt/mine.txt").write_text("{context} {Question}")
    memtrial("run", *paid, "prompt=mine").refused("mine.txt", "{question}")
    assert len(provider.calls) == 2


def test_calls_are_concurrent_and_each_prefix_is_warmed_by_one(memtrial, paid, provider):
    finished = {}

    def slowly(call):
        time.sleep(0.1)
        finished.setdefault(call.prompt.partition("Question:")[0], time.monotonic())

    provider.script = slowly
    memtrial("run", *paid, "concurrency=6").ok()
    cold = [call for call in provider.calls if call.time < finished[call.prompt.partition("Question:")[0]]]
    assert len(cold) == len(finished) == 2
    assert 2 < provider.most_in_flight <= 6


def test_odd_but_usable_replies_are_kept(memtrial, paid, provider):
    replies = [
        lambda call: completion(call, "no usage", usage=None, model=None),
        lambda call: completion(call, "cut sh", "length"),
        lambda call: completion(call, [{"type": "text", "text": "in parts"}]),
        lambda call: completion(call, "half a pair \ud83d"),
    ]
    provider.script = lambda call: replies[call.number](call)
    memtrial("run", *paid, "dataset.limit=4", "concurrency=1", "out=a").ok()
    assert [(a["answer"], a["cut_off"]) for a in read_lines("a/answers.jsonl")] == [
        ("no usage", False),
        ("cut sh", True),
        ("in parts", False),
        ("half a pair ?", False),
    ]
    assert metrics("a")["lengths"]["total_prompt_tokens"] is None


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        (lambda call: {"model": "gpt-4o-mini-2024-07-18"}, None),
        (lambda call: {"model": "gpt-4o"}, "asked for gpt-4o-mini, but gpt-4o answered"),
        (lambda call: {"model": f"gpt-4o-mini-2024-07-1{call.number % 2}"}, "changed within the run"),
        (lambda call: {"usage": {"prompt_tokens": len(call.prompt) // 8, "completion_tokens": 1}}, "probably cut"),
    ],
)
def test_another_model_or_a_cut_prompt_is_warned_of_once(memtrial, paid, provider, changes, warning):
    provider.script = lambda call: completion(call, "x", **changes(call))
    said = memtrial("run", *paid).ok().err
    assert said.count("warning:") == bool(warning)
    assert (warning or "") in said
