"""Responses and Messages through the run's router, from the real SDKs."""

import json
import os
import shutil
from pathlib import Path

import anthropic
import openai
import pytest
from routing import CLAUDE_KEY, HELLO, routed
from stand_in import Raw, completion, error, tool_call
from support import KEY, conversation, locomo_file, metrics, shell, sums

CLAUDE = {"model": "claude-sonnet-4-5", "max_tokens": 100, "messages": HELLO}
LUNA = {"model": "gpt-6-luna", "input": "Hello"}
USAGE = {"prompt_tokens": 10_000, "completion_tokens": 100}
USAGE["prompt_tokens_details"] = {"cached_tokens": 5000, "cache_write_tokens": 4000}
NOTE = [{"type": "function", "name": "note", "parameters": {}}]


def ask_claude(router, streamed, **fields):
    if not streamed:
        return router.anthropic.messages.create(**CLAUDE | fields).content[0].text
    with router.anthropic.messages.stream(**CLAUDE | fields) as stream:
        return stream.get_final_text()


def ask_luna(router, streamed, **fields):
    if not streamed:
        return router.openai.responses.create(**LUNA | fields).output_text
    with router.openai.responses.stream(**LUNA | fields) as stream:
        return stream.get_final_response().output_text


BOTH = pytest.mark.parametrize("ask", [ask_claude, ask_luna])
STREAMED = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


@STREAMED
@pytest.mark.parametrize(
    ("ask", "request_", "key", "prices"),
    [
        (ask_claude, CLAUDE, ("x-api-key", CLAUDE_KEY), (3, 0.3, 3.75, 15)),
        (ask_luna, LUNA, ("authorization", f"Bearer {KEY}"), (0.1, 0.01, 0.125, 0.5)),
    ],
)
def test_a_call_is_passed_through_retried_billed_and_replayed(provider, ask, request_, key, prices, streamed):
    provider.script = lambda call: completion(call, "Mochi", usage=USAGE) if call.number else error(529, "overloaded")
    bill = sum(price * tokens for price, tokens in zip(prices, (1000, 5000, 4000, 100), strict=True)) / 1e6
    for spent in (bill, 0):
        with routed(provider, budget=5) as router:
            assert ask(router, streamed) == "Mochi"
            (exchange,) = router.traffic.collect(5, 1)
        assert (exchange.prompt_tokens, exchange.completion_tokens, exchange.replayed) == (10_000, 100, not spent)
        assert (router.usage.dollars_spent, exchange.dollars) == pytest.approx((spent, bill))
    assert [call.body for call in provider.calls] == [request_ | ({"stream": True} if streamed else {})] * 2
    assert provider.calls[1].headers[key[0]] == key[1]
    assert (KEY if ask is ask_claude else CLAUDE_KEY) not in str(provider.calls[1].headers)


@BOTH
@STREAMED
def test_a_cut_off_extraction_and_the_budget_stop_a_call(provider, ask, streamed):
    provider.script = lambda call: completion(call, "Ada has a", "length")
    for budget, status, calls in ((0, "not_asked", 0), (5, "cut_off", 3)):
        with routed(provider, budget=budget) as router:
            with pytest.raises((openai.APIStatusError, anthropic.APIStatusError)):
                ask(router, streamed)
            assert (router.statuses(), len(provider.calls)) == ([status], calls)


@pytest.mark.parametrize(
    ("ask", "last"),
    [
        (ask_claude, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
        (ask_claude, {"type": "ping"}),
        (ask_luna, {"type": "error", "code": "server_error", "message": "Oops"}),
        (ask_luna, {"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Oops"}}}),
        (ask_luna, {"type": "response.in_progress"}),
    ],
)
def test_a_stream_that_fails_or_never_ends_is_tried_again(provider, ask, last):
    broken = Raw(
        200, f"event: {last['type']}\ndata: {json.dumps(last)}\n\n".encode(), {"content-type": "text/event-stream"}
    )
    provider.script = lambda call: "Mochi" if call.number else broken
    with routed(provider) as router:
        assert (ask(router, True), len(provider.calls)) == ("Mochi", 2)


def test_anthropics_beta_header_is_passed_on_and_is_part_of_the_key(provider):
    provider.script = lambda call: "Mochi"
    for headers in ({}, {"anthropic-beta": "one"}, {}):
        with routed(provider) as router:
            ask_claude(router, False, extra_headers=headers)
    assert [call.headers.get("anthropic-beta") for call in provider.calls] == [None, "one"]


@pytest.mark.parametrize("by_reference", [False, True], ids=["previous_response_id", "item_reference"])
def test_a_conversation_goes_on_from_replayed_replies_that_the_server_has_lost(provider, by_reference):
    def converse(*questions):
        with routed(provider, "query") as router:
            create = router.openai.responses.create
            reply = create(**LUNA, tools=NOTE)
            said, told = (
                list(HELLO),
                [{"type": "function_call_output", "call_id": reply.output[1].call_id, "output": "OK"}],
            )
            for question in questions:
                told.append({"role": "user", "content": question})
                said += [*({"type": "item_reference", "id": item.id} for item in reply.output), *told]
                state = {"input": said} if by_reference else {"input": told, "previous_response_id": reply.id}
                reply, told = create(model="gpt-6-luna", **state), []
            return reply.output_text

    provider.script = lambda call: "Noted" if call.number else tool_call(call, "note", {"cat": "Mochi"})
    assert converse("Cat?") == "Noted"
    assert by_reference or provider.calls[1].body["previous_response_id"] == "resp_0", "a new reply is named as it is"
    provider.script = lambda call: (
        error(404, None, "Item with id not found.")
        if "previous_response_id" in call.body or any("id" in item for item in call.body["input"])
        else "Rex"
    )
    assert (converse("Cat?", "Dog?"), converse("Cat?", "Dog?"), len(provider.calls)) == ("Rex", "Rex", 3)
    kinds = [item.get("role") or item["type"] for item in provider.calls[2].body["input"]]
    assert kinds == ["user", "function_call", "function_call_output", "user", "assistant", "user"]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_a_node_client_is_not_taken_for_a_web_page(provider):
    provider.script = lambda call: "Mochi"
    script = """
    const [address, ...requests] = process.argv.slice(1)
    for (const [route, body] of requests.map(JSON.parse))
        console.log(await (await fetch(`${address}/${route}`, {method: "POST", body: JSON.stringify(body)})).text())
    """
    requests = [json.dumps(each) for each in (("responses", LUNA), ("messages", CLAUDE | {"stream": True}))]
    with routed(provider) as router:
        printed = shell("node", "--input-type=module", "-e", script, router.traffic.address, *requests).ok().out
        assert router.statuses() == [None, None]
    assert ('"text": "Mochi"' in printed, printed.rstrip().endswith('"message_stop", "sequence_number": 7}')) == (
        True,
        True,
    )


BOTH_SDKS = """
import anthropic, openai

class Agent:
    def reset(self): pass
    def ingest(self, context):
        self.notes = openai.OpenAI().responses.create(model="gpt-6-luna", input=context).output_text
    def query(self, question):
        said = [{"role": "user", "content": self.notes + question}]
        reply = anthropic.Anthropic().messages.create(model="claude-sonnet-4-5", max_tokens=9, messages=said)
        return reply.content[0].text
"""


def test_a_class_with_both_sdks_at_their_defaults_is_metered_and_replayed(memtrial, paid, provider):
    os.environ.update(ANTHROPIC_API_KEY=CLAUDE_KEY, ANTHROPIC_BASE_URL=provider.url.removesuffix("/v1"))
    provider.script = lambda call: "Mochi"
    Path("mine.py").write_text(BOTH_SDKS)
    run = ["run", paid[1], "system=custom", "system._target_=mine.Agent", *locomo_file(conversation(("Cat?", "Mochi")))]
    for out in "ab":
        memtrial(*run, "budget=1", f"out={out}").ok()
    assert ([call.route for call in provider.calls], sums("a")) == (["responses", "messages"], sums("b"))
    by_phase = {phase: list(models) for phase, models in metrics("a")["system_tokens"].items()}
    assert (metrics("a")["score"], by_phase) == (1, {"ingest": ["gpt-6-luna"], "query": ["claude-sonnet-4-5"]})
