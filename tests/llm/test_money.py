import json
import os
import pty
import subprocess

import pytest
from stand_in import completion
from support import KEY, MEMTRIAL, metrics, read_json

from memtrial.llm.prices import PRICE_DATE, Tariff, Tokens
from memtrial.llm.provider import Provider


def billed(calls, completion_tokens=5):
    tokens = sum(sum(len(message["content"]) for message in call.body["messages"]) // 4 for call in calls)
    return (0.15 * tokens + 0.60 * completion_tokens * len(calls)) / 1e6


@pytest.mark.parametrize(
    ("provider", "model", "tokens", "tier", "dollars"),
    [
        ("openai", "gpt-4o-mini", Tokens(100_000, 1000, 40_000), None, 0.009 + 0.003 + 0.0006),
        ("openrouter", "gpt-4.1-mini", Tokens(100_000, 1000), None, 0.04 + 0.0016),
        ("openai", "gpt-6-luna", Tokens(100_000, 1000, 50_000, 40_000), None, 0.001 + 0.0005 + 0.005 + 0.0005),
        ("openai", "gpt-6-luna", Tokens(100_000, 1000, 50_000, 40_000), "flex", 0.0035),
        ("openai", "gpt-6-luna", Tokens(300_000, 1000), None, 0.06 + 0.00075),
        ("https://api.openai.com/v1", "gpt-6.1-terra", Tokens(1000, 1000), None, 0.006),
        ("local", "gpt-4o-mini", Tokens(1000, 1000), None, 0),
    ],
)
def test_list_prices(provider, model, tokens, tier, dollars):
    assert Tariff(provider, model).cost(tokens, tier, PRICE_DATE) == pytest.approx(dollars)


def test_the_estimate_matches_the_bill_less_what_is_cached(memtrial, judged, provider):
    def estimate(*more):
        return json.loads(memtrial("estimate", "--json", *judged, *more).ok().out)

    before = estimate()
    assert not provider.calls
    provider.script = lambda call: (
        None if call.judging else f"{call.question[:4]}, an answer of the usual length: {call.number}"
    )
    memtrial("run", *judged, "out=a").ok()
    usage = read_json("a/usage.json")
    assert before["calls"] == len(provider.calls) == 112
    assert before["prompt_tokens"] == pytest.approx(
        usage["answer"]["prompt_tokens"] + usage["judge"]["prompt_tokens"], 0.02
    )
    assert before["dollars"]["low"] < billed(provider.calls) < before["dollars"]["high"]
    assert usage["answer"]["dollars_spent"] == pytest.approx(billed(provider.answers), abs=1e-6)
    assert (estimate()["calls"], estimate()["dollars"]["high"]) == (0, 0)
    assert estimate("trial=0,1", "judge.model=gpt-6-luna,gpt-4o")["calls"] == 28 + 3 * 84


def test_an_estimate_needs_no_key_and_says_what_it_cannot_know(memtrial):
    found = json.loads(memtrial("estimate", "model=chat", "model.name=mystery", "--json").ok().out)
    assert (found["calls"], found["dollars"]["low"]) == (168, None)
    assert "mystery" in found["unknown"][0]


def test_a_budget_holds_when_every_reply_is_the_longest_and_the_run_resumes(memtrial, paid, provider):
    def longest(call):
        return completion(call, "x", usage={"prompt_tokens": len(call.prompt) // 4, "completion_tokens": 16384})

    provider.script = longest
    result = memtrial("run", *paid, "budget=0.2", "out=a")
    assert (result.status, "budget of $0.2 is reached" in result.err) == (3, True)
    assert 0.18 < billed(provider.calls, 16384) <= 0.2
    assert not any("max_tokens" in call.body or "max_completion_tokens" in call.body for call in provider.calls)
    memtrial("run", *paid, "budget=0.2", "out=a").ok()
    assert len(provider.calls) == 28
    memtrial("run", *paid, "budget=0", "out=a").ok()


def test_reservations_are_returned_so_a_small_budget_goes_far(memtrial, paid):
    assert "Spent $0.006" in memtrial("run", *paid, "budget=0.02").ok().err


def test_a_stated_cost_counts_and_a_missing_one_counts_as_the_worst(memtrial, paid, provider):
    provider.script = lambda call: completion(call, "x", usage={"cost": 0.01})
    assert "Spent $0.28 on 28 calls" in memtrial("run", *paid).ok().err
    provider.reset()
    provider.script = lambda call: completion(call, "x", usage=None)
    assert memtrial("run", *paid, "trial=1", "budget=0.05").status == 3
    assert len(provider.calls) == 4


def test_a_cached_price_above_the_full_one_is_reserved(memtrial, paid, provider):
    memtrial("run", *paid, "model.price.cached=15", "model.price.output=0", "budget=0.01").refused("whole budget")
    assert not provider.calls


def test_one_budget_covers_a_sweep(memtrial, paid, provider):
    assert memtrial("run", "-m", *paid, "trial=0,1,2", "budget=0.02", "out=a").status == 3
    assert billed(provider.calls) <= 0.02
    assert metrics("a/trial=0")["complete"]
    assert metrics("a/trial=2")["scored"] == 0


def test_a_budget_needs_a_price_which_the_user_can_give(memtrial, paid, provider):
    run = ["run", *paid, "model.name=mystery", "budget=1"]
    memtrial(*run).refused("model.price.input")
    memtrial(*run, "model.price.input=1", "model.price.output=2").refused("model.price.longest_output")
    assert not provider.calls
    assert "Spent $0.04" in memtrial(*run, "model.price.input=1", "model.price.output=2", "model.max_tokens=9").ok().err


def test_only_an_address_on_the_internet_is_hosted():
    def hosted(host):
        return Provider(name="x", base_url=f"http://{host}/v1").hosted

    assert [hosted(host) for host in ("api.example", "localhost", "127.0.0.1", "[::1]")] == [True, False, False, False]


DEAR = ["run", "model=gpt-4o-mini", "model.price.input=200", "provider.base_url=https://provider.invalid/v1"]


def test_large_spending_with_no_budget_is_refused_in_a_script(memtrial):
    os.environ.update(OPENAI_API_KEY=KEY, MEMTRIAL_NO_CALLS="1")
    memtrial(*DEAR).refused("budget=DOLLARS")
    assert "MEMTRIAL_NO_CALLS" in memtrial(*DEAR, "budget=100").err
    assert "MEMTRIAL_NO_CALLS" in memtrial(*DEAR, "dataset.limit=10").err


@pytest.mark.parametrize(("typed", "status"), [(b"\n", 2), (b"y\n", 3)])
def test_large_spending_is_asked_about_on_a_terminal(typed, status):
    os.environ.update(OPENAI_API_KEY=KEY, MEMTRIAL_NO_CALLS="1")
    keyboard, terminal = pty.openpty()
    process = subprocess.Popen([*MEMTRIAL, *DEAR], stdin=terminal, stderr=terminal, stdout=subprocess.DEVNULL)
    os.close(terminal)
    screen = b""
    while b"[y/N]" not in screen:
        screen += os.read(keyboard, 4096)
    os.write(keyboard, typed)
    assert process.wait() == status
    os.close(keyboard)
