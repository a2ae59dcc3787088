"""Naming a model is enough: its parameters, its prefix cache and its prices follow."""

import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
import yaml
from stand_in import StandIn, completion, current_model, error
from support import (
    SHARED,
    conversation,
    locomo_file,
    metrics,
    needs_mirror,
    needs_reference,
    read_json,
    read_lines,
    sums,
    text_in,
)

from memtrial.config.compose import Composer
from memtrial.llm.endpoint import ChatOptions, Endpoint
from memtrial.llm.limits import AdaptiveTimeout
from memtrial.llm.provider import Provider

LUNA = ["model=gpt-6-luna", "dataset.limit=4"]
TOOL_USER = """
import json, os, urllib.request

class Agent:
    def reset(self): pass
    def ingest(self, context): pass
    def query(self, question):
        messages = [{"role": "system", "content": "Remember. " * 500}, {"role": "user", "content": question}]
        body = {"model": "MODEL", "max_tokens": 2000, "tools": [{"type": "function"}], "messages": messages}
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        return json.load(urllib.request.urlopen(url, json.dumps(body).encode()))["choices"][0]["message"]["content"]
"""


def fields(call):
    return {name: value for name, value in call.body.items() if name not in ("model", "messages")}


def marked(call):
    parts = [
        part for message in call.body["messages"] if isinstance(message["content"], list) for part in message["content"]
    ]
    return [part["text"] for part in parts if "prompt_cache_breakpoint" in part]


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ([], {"temperature": 0, "reasoning_effort": "none"}),
        (["model=gpt-6.1-terra"], {"temperature": 0, "reasoning_effort": "none"}),
        (["model.temperature=null", "model.max_tokens=10"], {"max_completion_tokens": 10, "reasoning_effort": "none"}),
        (["model.temperature=null", "model.max_tokens=9000"], {"max_completion_tokens": 9000}),
        (["model.reasoning_effort=low"], {"reasoning_effort": "low"}),
        (["model.name=openai/gpt-6.1-sol-2026-09-29"], {}),
    ],
)
def test_a_listed_model_is_never_refused(memtrial, paid, provider, given, sent):
    provider.script = current_model
    memtrial("run", *paid, *LUNA, *given).ok()
    assert [fields(call) for call in provider.calls] == [{"prompt_cache_options": {"mode": "explicit"}, **sent}] * 4


def test_a_judge_with_ten_tokens_turns_reasoning_off_and_says_so(memtrial, paid, provider):
    provider.script = lambda call: current_model(call) or "yes"
    shown = memtrial("run", *paid, *LUNA, "judge=longmemeval_offline", "judge.model=gpt-6-luna", "out=a").ok().out
    assert metrics("a")["served"]["judge"] == {
        "sent": [{"reasoning_effort": "none", "max_tokens": None, "max_completion_tokens": 10}]
    }
    assert "the judge was sent reasoning_effort=none" in shown


def test_a_judge_that_cannot_stop_reasoning_stops_the_run_at_once(memtrial, paid, provider):
    provider.script = lambda call: current_model(call) or "yes"
    run = ["run", *paid, *LUNA, "judge=longmemeval_offline", "judge.model=gpt-6.1-sol"]
    result = memtrial(*run)
    assert (result.status, len(provider.calls), "judge.max_tokens=4096" in result.err) == (3, 2, True)
    memtrial(*run, "judge.max_tokens=4096").ok()


@pytest.mark.parametrize(
    ("given", "refused", "sent"),
    [
        ([], "temperature", {"temperature": None}),
        (["model.max_tokens=9"], "max_tokens", {"max_tokens": None, "max_completion_tokens": 9}),
        (["model.max_completion_tokens=9"], "max_completion_tokens", {"max_tokens": 9, "max_completion_tokens": None}),
    ],
)
def test_an_unlisted_model_is_refused_once_and_the_run_records_what_was_sent(
    memtrial, paid, provider, given, refused, sent
):
    refusal = error(400, None, f"`{refused}` is deprecated for this model.")
    provider.script = lambda call: refusal if refused in call.body else None
    run = ["run", *paid, "model.name=new", *given]
    memtrial(*run, "out=a").ok()
    assert [answer["sent"] for answer in read_lines("a/answers.jsonl")] == [sent] * 28
    memtrial(*run, "out=b").ok()
    assert (len(provider.calls), sums("a")) == (29, sums("b"))


def test_a_study_can_list_a_model(memtrial, paid, provider):
    Path("conf/llm").mkdir(parents=True)
    Path("conf/llm/models.yaml").write_text("mine: {refuses: [temperature]}")
    memtrial("run", *paid, "model.name=mine", "dataset.limit=1").ok()
    assert [fields(call) for call in provider.calls] == [{}]


def test_effort_and_extra_fields_are_sent_recorded_keyed_and_never_dropped(memtrial, paid, provider):
    run = ["run", *paid, "dataset.limit=1", "out=a"]
    extras = ["model.extra_body.provider.order=[Groq]", "model.reasoning_effort=low"]
    for count in range(3):
        memtrial(*run, *extras[:count]).ok()
    assert fields(provider.calls[2]) == {"temperature": 0, "reasoning_effort": "low", "provider": {"order": ["Groq"]}}
    model = yaml.safe_load(Path("a/config.yaml").read_text())["model"]
    assert (model["reasoning_effort"], model["extra_body"]) == ("low", {"provider": {"order": ["Groq"]}})
    provider.script = lambda call: error(400, "unsupported_parameter", "'reasoning_effort' is not supported.")
    result = memtrial(*run, "model.reasoning_effort=high")
    assert (result.status, len(provider.calls), "change model.reasoning_effort" in result.err) == (3, 4, True)
    memtrial(*run, "model.extra_body={max_tokens:5}").refused("max_tokens")


@pytest.mark.parametrize(("model", "refusals"), [("gpt-6-luna", 0), ("unlisted", 2)])
def test_a_system_can_call_tools(memtrial, paid, provider, model, refusals):
    provider.script = lambda call: current_model(call) or "Noted"
    Path("mine.py").write_text(TOOL_USER.replace("MODEL", model))
    memtrial("run", *paid[1:], "dataset.limit=3", "system=custom", "system._target_=mine.Agent", "out=a").ok()
    assert len(provider.calls) == 3 + refusals
    assert {answer["sent"]["reasoning_effort"] for answer in read_lines("a/answers.jsonl")} == {"none"}
    if model == "gpt-6-luna":
        assert [len(marked(call)) for call in provider.calls] == [0, 1, 1], "its system prompt, once it has recurred"


def test_only_a_shared_prefix_gets_a_breakpoint_and_the_text_stays_the_same(memtrial, paid, provider):
    def prompts(*overrides):
        provider.reset()
        memtrial("run", *paid, "dataset.limit=6", *overrides).ok()
        return sorted(call.prompt for call in provider.calls)

    assert prompts() == prompts("model=gpt-6-luna")
    (prefix,) = {text for call in provider.calls for text in marked(call)}
    assert all(len(marked(call)) == 1 and call.question not in prefix for call in provider.calls)
    long_turns = locomo_file(conversation(("Cat?", "x"), ("Dog?", "x"), turns=["cat " * 2000, "dog " * 2000]))
    provider.reset()
    memtrial("run", paid[1], "model=gpt-6-luna", "system=bm25", *long_turns).ok()
    assert [len(call.prompt) > 8000 for call in provider.calls] == [True, True]
    assert not any(map(marked, provider.calls))
    Path("late.txt").write_text("Question: {question}\n{context}")
    prompts("model=gpt-6-luna", "prompt.file=late.txt")
    assert not any(map(marked, provider.calls))


def test_flex_halves_the_bill_by_the_tier_that_served_and_changes_no_hash(memtrial, paid, provider):
    usage = {"prompt_tokens": 10_000, "completion_tokens": 100}
    usage["prompt_tokens_details"] = {"cached_tokens": 5000, "cache_write_tokens": 4000}
    provider.script = lambda call: completion(call, "x", usage=usage, service_tier="flex" if call.number else "default")
    memtrial("run", *paid, *LUNA, "provider.service_tier=flex", "out=a").ok()
    full = (1000 * 0.1 + 5000 * 0.01 + 4000 * 0.125 + 100 * 0.5) / 1e6
    assert read_json("a/usage.json")["answer"]["dollars_spent"] == pytest.approx(2.5 * full)
    memtrial("run", *paid, *LUNA, "budget=0", "out=b").ok()
    assert ([call.body["service_tier"] for call in provider.calls], sums("a")) == (["flex"] * 4, sums("b"))


def test_a_budget_below_one_call_names_settings_that_work(memtrial, paid, provider):
    said = memtrial("run", *paid, *LUNA, "budget=0.05", "out=a").refused("whole budget").err
    assert not provider.calls
    assert not Path("a").exists()
    for setting in (word.rstrip(".") for word in said.split() if "=" in word):
        memtrial("run", *paid, *LUNA, "budget=0.05", setting).ok()
    assert len(provider.calls) == 8


def test_hidden_thinking_counts_as_output_and_stays_within_the_budget(memtrial, paid, provider):
    usage = {"prompt_tokens": 1500, "completion_tokens": 5, "total_tokens": 4505}
    provider.script = lambda call: completion(call, "x", usage=usage)
    assert memtrial("run", *paid, "model.max_tokens=10", "budget=0.02", "out=a").status == 3
    assert 0.015 < len(provider.calls) * (1500 * 0.15 + 3005 * 0.6) / 1e6 <= 0.02
    assert read_lines("a/answers.jsonl")[0]["completion_tokens"] == 3005


def test_a_slow_reply_is_awaited_however_quick_the_others_were():
    def wait(tier=None, **options):
        provider = Provider(name="openai", base_url="http://127.0.0.1/v1", service_tier=tier)
        return timeout.seconds(Endpoint("model", provider, "gpt-6-luna", ChatOptions(**options)).least_wait, 0)

    timeout = AdaptiveTimeout(None)
    for _ in range(100):
        timeout.observe(0.1)
    assert (wait(), wait(temperature=None), wait("flex")) == (120, 600, 900)


def test_a_retired_model_warns_and_when_refused_names_its_successor(memtrial, judged, provider):
    provider.script = lambda call: error(404, "model_not_found") if call.body["model"] == "gpt-4o-mini" else None
    result = memtrial("run", *judged, "model=gpt-6-luna", "judge.model=gpt-4o-mini")
    assert (result.status, [call.body["model"] for call in provider.calls]) == (3, ["gpt-6-luna", "gpt-4o-mini"])
    for phrase in ("shuts down on 2027-01-14", "judge.model=gpt-6-luna", "not be comparable"):
        assert phrase in result.err


@pytest.mark.parametrize(
    ("name", "variable", "model", "dollars"),
    [
        ("anthropic", "ANTHROPIC_API_KEY", "claude-sonnet-4-5", 3),
        ("gemini", "GEMINI_API_KEY", "gemini-2.5-flash", 0.3),
        ("azure", "AZURE_OPENAI_API_KEY", "gpt-6-luna", 0.1),
        ("deepseek", "DEEPSEEK_API_KEY", "deepseek-v4-flash", None),  # by the time of day
    ],
)
def test_each_provider_has_its_key_headers_and_prices(memtrial, paid, provider, name, variable, model, dollars):
    os.environ[variable] = "its-own-key"
    provider.script = lambda call: completion(call, "x", usage={"prompt_tokens": 10_000, "completion_tokens": 0})
    run = [f"provider={name}", f"model.name={model}", "provider.headers.X-Team=secret-team", "dataset.limit=1"]
    memtrial("run", *paid, *run, "budget=50", "out=a").ok()
    header, key = ("x-api-key", "its-own-key") if name == "anthropic" else ("authorization", "Bearer its-own-key")
    assert (provider.calls[0].headers[header], provider.calls[0].headers["x-team"]) == (key, "secret-team")
    spent = read_json("a/usage.json")["answer"]["dollars_spent"]
    assert spent == pytest.approx(dollars / 100) if dollars else spent > 0
    assert not any("secret-team" in text_in(path) for path in Path("a").iterdir())


def test_azure_takes_its_endpoint_as_the_portal_shows_it():
    os.environ["AZURE_OPENAI_ENDPOINT"] = "https://mine.invalid/"
    assert Composer().run(["provider=azure"]).provider.base_url == "https://mine.invalid/openai/v1"


def test_embeddings_can_have_an_address_that_never_sees_the_key(memtrial, paid, provider):
    run = ["run", *paid, "system=dense_api", "dataset.limit=1", "out=a"]
    provider.script = lambda call: error(501, None) if call.embedding else None
    result = memtrial(*run)
    assert (result.status, len(provider.calls), "provider.embeddings_url" in result.err) == (3, 1, True)
    with StandIn() as other:
        memtrial(*run, f"provider.embeddings_url={other.url}", "budget=1").ok()
        other.shutdown()
    assert {(call.embedding, call.headers["authorization"]) for call in other.calls} == {(True, "Bearer none")}
    assert other.url in Path("a/config.yaml").read_text()


@needs_mirror
@needs_reference
def test_the_locomo_protocol_costs_what_was_estimated_and_reported(memtrial, mirror):
    with subprocess.Popen(
        [sys.executable, SHARED / "tools/fake_provider.py"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            os.environ.update(OPENAI_API_KEY="any", OPENAI_BASE_URL=(url := server.stdout.readline().strip()))
            protocol = """dataset=locomo system=full_context model=gpt-6-luna prompt=memos judge=locomo
                judge.model=gpt-6-luna provider.service_tier=flex budget=1""".split()  # noqa: SIM905
            expected = json.loads(memtrial("estimate", *protocol, "--json").ok().out)["dollars"]["expected"]
            memtrial("run", *protocol, "concurrency=128", "out=a").ok()
            stats = json.load(urllib.request.urlopen(url.replace("/v1", "/stats")))
        finally:
            server.kill()
    usage = read_json("a/usage.json")
    assert stats["dollars"] <= 0.35
    assert stats["answer_cached_tokens"] >= 0.98 * stats["answer_tokens"]
    assert stats["requests"] == stats["served"] == 4 * stats["answers"]
    assert usage["answer"]["dollars_spent"] + usage["judge"]["dollars_spent"] == pytest.approx(
        stats["dollars"], rel=0.01
    )
    assert expected == pytest.approx(stats["dollars"], rel=0.15)
