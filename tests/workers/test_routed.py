"""What a run sees of an outside system's calls, through the router that it starts."""

import json
import os
from pathlib import Path

import pytest
from own_code import SWALLOWING, statuses
from stand_in import completion, error
from support import KEY, conversation, locomo_file, metrics, read_json, read_lines, sums


@pytest.fixture
def run(provider):
    os.environ["OPENAI_API_KEY"] = KEY
    Path("mine.py").write_text(SWALLOWING)
    data = locomo_file(conversation(("Cat?", "Cat"), ("Pet?", "x")), conversation(("Dog?", "Dog"), turns=["Rex"]))
    system = ["system=custom", "system._target_=mine.Agent"]
    return ["run", *system, *data, f"provider.base_url={provider.url}", "provider.attempts=1", "out=a"]


def test_calls_are_counted_by_phase_and_remembered_with_the_outputs(memtrial, provider, run):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    provider.script = lambda call: completion(call, "Cat", model="the-real-one", usage=usage)
    assert "on 7 calls" in memtrial(*run).ok().err
    first, before = read_json("a/usage.json")["system"], sums("a")
    assert first["ingest"] == {"calls": 4, "prompt_tokens": 4000, "completion_tokens": 400, "dollars": 0.00084}
    assert (first["query"]["calls"], first["spent"]["calls"]) == (3, 7)
    assert {(a["model"], a["prompt_tokens"]) for a in read_lines("a/answers.jsonl")} == {("the-real-one", 1000)}
    assert {call.headers["authorization"] for call in provider.calls} == {f"Bearer {KEY}"}

    shown = memtrial(*run).ok().out
    again = read_json("a/usage.json")["system"]
    assert (len(provider.calls), sums("a"), again["ingest"], again["spent"]["calls"]) == (7, before, first["ingest"], 0)
    assert "4,400" in shown


@pytest.mark.parametrize(
    ("words", "expected"),
    [("Pet?", ["ok", "provider_error", "ok"]), ("Mochi", ["ingest_provider_error"] * 2 + ["ok"])],
)
def test_a_failure_that_the_system_swallows_is_still_a_status(memtrial, provider, run, words, expected):
    provider.script = lambda call: error(500, "server_error") if words in call.prompt else None
    assert (memtrial(*run).status, statuses()) == (3, expected)
    assert "Sorry" not in Path("a/answers.jsonl").read_text()
    provider.reset()
    memtrial(*run).ok()
    assert not any("Rex" in call.prompt for call in provider.calls)


def test_answers_from_one_provider_are_not_taken_for_anothers(memtrial, provider, run):
    memtrial(*run).ok()
    memtrial(*run, f"provider.base_url={provider.url}/other").ok()
    assert (len(provider.calls), "/other" in Path("a/config.yaml").read_text()) == (14, True)


def test_reasoning_and_a_filtered_reply_are_no_answer(memtrial, provider, run):
    def script(call):
        filtered = completion(call, "x, but I cannot", "content_filter")
        return {"Cat?": "<think>Cat?</think>Bird", "Pet?": filtered, "Dog?": "<think>Dog"}.get(call.question, "Noted")

    provider.script = script
    assert (memtrial(*run).status, statuses(), metrics("a")["score"]) == (3, ["ok", "filtered", "cut_off"], 0)


def test_a_providers_delay_is_not_the_systems_timeout(memtrial, provider, run):
    replies = iter([error(429, "rate_limit_exceeded", retry_after="2")])
    provider.script = lambda call: next(replies, None) if call.question == "Cat?" else None
    memtrial(*run, "provider.attempts=2", "system.query_timeout=1.5").ok()


def test_a_sweep_does_not_ingest_again_for_a_question_that_failed(memtrial, provider, run):
    provider.script = lambda call: error(400, "no") if "Pet?" in call.prompt else None
    assert (memtrial(*run, "-m", "allow_failed=0,1").status, len(provider.calls)) == (3, 7)


def test_no_call_slips_past_the_budget_on_import_and_no_key_is_printed(memtrial, provider, run):
    os.environ["OPENAI_BASE_URL"] = provider.url
    Path("mine.py").write_text(f"{SWALLOWING}\nsay('Importing')")
    assert (memtrial(*run, "budget=0").status, provider.calls) == (2, [])
    Path("mine.py").write_text(f"{SWALLOWING}    def reset(self): raise ValueError(os.environ['OPENAI_API_KEY'])")
    assert "ValueError: [key]" in memtrial(*run).err


def test_no_credit_stops_the_run(memtrial, provider, run):
    provider.script = lambda call: error(429, "insufficient_quota")
    result = memtrial(*run)
    assert (result.status, len(provider.calls), metrics("a")["score"]) == (3, 1, None)
    assert "no credit" in result.err


def test_the_budget_covers_the_system(memtrial, provider, run):
    provider.script = lambda call: completion(call, "Cat", usage={"prompt_tokens": 90, "completion_tokens": 5})
    result = memtrial(*run, "budget=0.0001")
    assert (result.status, statuses()) == (3, ["ok", "ok", "not_asked"])
    assert 0 < read_json("a/usage.json")["system"]["spent"]["dollars_spent"] <= 0.0001
    assert "budget" in result.err


def test_under_dvc_the_judge_gets_what_the_system_left_of_the_budget(memtrial, provider, run, judged):
    options = {
        "system": {"_target_": "mine.Agent"},
        "dataset": {"limit": 1, "conversations": 2},
        "provider": {"base_url": provider.url},
        "judge": {f"{role}_prompt": {"file": f"../{role}.txt"} for role in ("system", "user")},
    }
    Path("params.yaml").write_text(
        json.dumps({"runs": {"a": {"system": "custom", "judge": "locomo", "budget": 1, "set": options}}})
    )
    dear = {"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.333}
    provider.script = lambda call: completion(call, "Cat", usage=dear)
    memtrial("stage", "compose").ok()
    memtrial("stage", "answer", "a").ok()
    assert (memtrial("stage", "judge", "a").status, provider.verdicts) == (3, [])


def test_a_budget_is_not_passed_by_a_model_with_no_price(memtrial, provider, run):
    Path("mine.py").write_text(SWALLOWING.replace("gpt-4o-mini", "unheard-of"))
    result = memtrial(*run, "budget=1")
    assert (result.status, provider.calls, "provider.price.input" in result.err) == (3, [], True)
    memtrial(*run, "budget=1", "provider.price.input=0", "provider.price.output=0").ok()


def test_a_system_that_goes_round_the_router_is_unmetered_and_not_free(memtrial, provider, run):
    os.environ["OPENAI_BASE_URL"] = provider.url
    result = memtrial(*run, "system.metered=false", "budget=1").ok()
    assert (len(provider.calls), read_json("a/usage.json")["system"]["ingest"]["dollars"]) == (7, None)
    assert "unmetered" in result.out
    assert "not what your system spends" in result.err
