"""A model that is not listed gets the rules of its family, and a setting that has no effect is recorded as that."""

import json
import os

import pytest
from stand_in import completion
from support import KEY, ROOT, read_lines

from memtrial.config.compose import Composer
from memtrial.llm.catalog import model_facts


@pytest.mark.parametrize(
    ("model", "current"),
    [
        *(
            (name, True)
            for name in ("gpt-5.6", "gpt-5.10-luna", "gpt-7", "openai/gpt-10-sol-2028-01-01", "gpt-6.2-sol")
        ),
        *(
            (name, False)
            for name in ("gpt-5.5", "gpt-5", "gpt-4o", "gpt-35-turbo", "gpt-oss-120b", "chatgpt-6", "gpt-6b")
        ),
    ],
)
def test_every_gpt_from_5_6_on_has_the_current_rules(model, current):
    facts = model_facts(model)
    assert (facts.caching == "breakpoints" and facts.reasoning is not None) == current


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        (["provider=gemini", "model.name=gemini-3.7-flash"], {"temperature": "ignored"}),
        (["provider=gemini", "model.name=gemini-2.5-flash"], None),
        (["provider=deepseek", "model.name=deepseek-v4-flash"], {"temperature": "ignored"}),
        (["provider=deepseek", "model.name=deepseek-v4-flash", "model.extra_body.thinking.type=disabled"], None),
        (["provider=local", "model.max_completion_tokens=9"], {"max_tokens": 9, "max_completion_tokens": None}),
    ],
)
def test_a_setting_that_the_provider_ignores_is_recorded_so(memtrial, paid, given, sent):
    os.environ["LLM_API_KEY"] = KEY
    shown = memtrial("run", *paid, *given, "dataset.limit=1", "out=a").ok().out
    assert read_lines("a/answers.jsonl")[0].get("sent") == sent
    assert ("ignored the model's temperature" in " ".join(shown.split())) == ("temperature" in (sent or {}))


@pytest.mark.parametrize(
    ("given", "advised"),
    [
        (["model.name=gpt-6-luna", "model.temperature=null"], "model.reasoning_effort=none"),
        (["model.name=gpt-6.2-sol"], None),
        (["provider=deepseek", "model.name=deepseek-v4-flash"], "model.extra_body.thinking.type=disabled"),
    ],
)
def test_advice_names_only_a_setting_that_would_work(memtrial, paid, provider, given, advised):
    os.environ["LLM_API_KEY"], provider.script = KEY, lambda call: completion(call, "", "length")
    said = memtrial("run", *paid, *given, "model.max_tokens=2000").err
    assert "model.max_tokens=8000" in said
    assert f"turn off its reasoning with {advised}" in said if advised else "reasoning" not in said


def test_every_bundled_judge_and_product_has_the_default_model_and_products_one_effort():
    names = {group: Composer().options(group) for group in ("judge", "system")}
    parts = [
        Composer().resolved([f"{group}={name}"])[group]
        for group in names
        for name in names[group]
        if "???" not in (ROOT / f"conf/{group}/{name}.yaml").read_text()
    ]
    assert {part["model"] for part in parts if "model" in part} == {"gpt-6-luna"}
    for model, effort in (("gpt-6-luna", "none"), ("gpt-6.2-sol", "medium"), ("gpt-4o-mini", None)):
        for product in ("mem0", "graphiti"):
            run = Composer().run([f"system={product}", f"system.model={model}"])
            assert run.settings()["system"].get("reasoning_effort") == run.system.contract().effort == effort


def test_an_estimate_follows_the_models_own_cache_and_thinking(memtrial):
    def expected(name, model, *more):
        prices = ["model.price.input=1", "model.price.cached=0", "model.price.cache_write=1", "model.price.output=1"]
        given = [f"provider={name}", "model=chat", f"model.name={model}", "dataset.limit=10", *prices, *more]
        return json.loads(memtrial("estimate", *given, "--json").ok().out)["dollars"]["expected"] * 1e6

    assert expected("anthropic", "claude-haiku-4-5") > 4 * expected("anthropic", "claude-sonnet-4-5"), "1,400 tokens"
    quiet = expected("deepseek", "deepseek-v4-flash", "model.extra_body.thinking.type=disabled")
    assert expected("deepseek", "deepseek-v4-flash") - quiet == pytest.approx(10 * 300)
