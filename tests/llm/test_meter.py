"""What is reported is what is billed, and no bill passes the budget, or $25 without a yes."""

import os
from pathlib import Path

import openai
import pytest
from routing import routed
from stand_in import completion
from support import metrics, read_json

from memtrial.llm.prices import Tariff, Tokens

LISTED = (15_000 * 0.15 + 5 * 0.6) / 1e6


@pytest.mark.parametrize(
    ("stated", "dollars"),
    [
        ({"cost": 0}, LISTED),
        ({"cost": 0.003, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.003}}, 0.003),
        ({"cost": 0.0002, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.004}}, 0.0042),
        ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.004}}, 0.004),
        ({"cost": 0.0002, "is_byok": True}, LISTED + 0.0002),
    ],
)
def test_a_stated_cost_is_the_whole_charge_and_the_budget_holds(memtrial, paid, provider, stated, dollars):
    provider.script = lambda call: completion(
        call, "x", usage={"prompt_tokens": 15_000, "completion_tokens": 5} | stated
    )
    assert memtrial("run", *paid, "budget=0.05", "out=a").status == 3
    spent = read_json("a/usage.json")["answer"]["dollars_spent"]
    assert (spent, 0.03 < spent <= 0.05) == (pytest.approx(dollars * len(provider.calls), abs=1e-6), True)


@pytest.mark.parametrize("seller", ["openai", ""])
def test_an_embedder_has_a_price(seller):
    assert Tariff(seller, "text-embedding-3-small").cost(Tokens(10**6)) == pytest.approx(0.02)


@pytest.fixture
def hosted(provider):
    """An address that is not loopback, whose proxy is the stand-in."""
    os.environ.update(http_proxy=provider.url.removesuffix("/v1"), no_proxy="127.0.0.1")
    return "http://provider.invalid/v1"


@pytest.mark.parametrize(("is_hosted", "budget", "calls"), [(True, None, 6), (True, 100, 8), (False, None, 8)])
def test_a_systems_calls_stop_at_the_bill_that_needs_a_yes(provider, hosted, is_hosted, budget, calls):
    provider.script = lambda call: completion(call, "x", usage={"prompt_tokens": 9, "completion_tokens": 1, "cost": 4})
    with routed(provider, budget=budget, base_url=hosted if is_hosted else provider.url) as router:
        for _ in range(calls):
            router.chat()
        if calls < 8:
            with pytest.raises(openai.APIStatusError, match=r"at most \$25.*budget=DOLLARS"):
                router.chat()
    assert (len(provider.calls), bool(router.usage.stopped)) == (calls, calls < 8)


def test_a_hosted_model_with_no_price_needs_a_yes(memtrial, paid, provider, hosted):
    run = ["run", *paid, "model.name=mystery", "dataset.limit=1", f"provider.base_url={hosted}"]
    memtrial(*run).refused("could cost anything", "model.price.input")
    with (
        routed(provider, base_url=hosted) as router,
        pytest.raises(openai.APIStatusError, match=r"provider\.price\.input"),
    ):
        router.chat(model="mystery")
    assert not provider.calls
    memtrial(*run, "model.price.input=1", "model.price.output=1").ok()


THRICE = """
from memtrial import Model
from memtrial.llm.endpoint import ChatOptions, Endpoint
from memtrial.llm.messages import Message, Request

class Thrice(Model):
    def endpoint(self, provider, prompt):
        return Endpoint("model", provider, "gpt-4o-mini", ChatOptions())

    async def answer(self, question, context, prompt, ask):
        requests = (Request((Message("user", (question,)),), repeat) for repeat in range(3))
        return [await ask(request, lambda reply: reply.text) for request in requests][-1]
"""


def test_every_call_behind_an_answer_counts_in_the_metrics(memtrial, paid, provider):
    Path("mine.py").write_text(THRICE)
    provider.script = lambda call: completion(call, "x", usage={"prompt_tokens": 1000, "completion_tokens": 1})
    memtrial("run", *paid[1:], "model=custom", "model._target_=mine.Thrice", "dataset.limit=2", "out=a").ok()
    assert (
        metrics("a")["lengths"]["total_prompt_tokens"] == read_json("a/usage.json")["answer"]["prompt_tokens"] == 6000
    )


def test_a_systems_embeddings_have_a_cost_in_the_table(memtrial, paid):
    shown = memtrial("run", *paid, "system=dense_api", "dataset.limit=1").ok().out
    (row,) = (line for line in shown.splitlines() if "retrieves  " in line)
    assert "not measured" not in row.partition("retrieves")[2][:90]


def test_answers_that_reach_the_limit_are_scored_and_counted_beside_the_score(memtrial, paid, provider):
    provider.script = lambda call: completion(call, "Her cat is", "length")
    run = memtrial("run", *paid, "model.max_tokens=3", "dataset.limit=20", "out=a").ok()
    for shown in (run.out, memtrial("tables", "a", "--out", "tables").ok().out):
        assert "20 of 20 answers reached the limit on tokens" in " ".join(shown.split())
