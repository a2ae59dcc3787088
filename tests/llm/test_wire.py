"""Our own calls, in the format that each model needs."""

import asyncio
import json
import os
from contextlib import closing
from dataclasses import replace

import pytest
from stand_in import completion, tool_call
from support import KEY, conversation, locomo_file, read_json, read_lines

from memtrial.llm.endpoint import ChatOptions, Endpoint
from memtrial.llm.engine import Engine
from memtrial.llm.messages import Message, Origin, Request, Tool, ToolCall
from memtrial.llm.money import Budget
from memtrial.llm.provider import Provider
from memtrial.llm.store import ReplyStore

SEARCH = Tool("search", "Finds memories.", {"type": "object", "properties": {"query": {"type": "string"}}})


def tool_loop(server, name, model, file=None, **options):
    """Return the replies of two steps with calls and one without, and what the engine saw."""
    os.environ["KEY"] = KEY
    provider = Provider(name=name, base_url=server.url, key_variables=["KEY"])
    request = Request((Message("system", ("Use tools.",)), Message("user", ("Cat?",))), tools=(SEARCH,))
    replies, seen = [], []

    async def loop(engine, request):
        async with engine:
            for step in range(3):
                request = replace(request, may_call=step < 2, origin=Origin("query", "q1"))
                replies.append(reply := (await engine.ask(request, lambda reply: reply)).value)
                results = (Message("tool", (f"Found {call.arguments}",), call.id) for call in reply.tool_calls or ())
                request = replace(request, messages=(*request.messages, reply.message, *results))

    with closing(ReplyStore(file)) as store:
        endpoint = Endpoint("model", provider, model, ChatOptions(**options))
        engine = Engine(
            endpoint,
            store,
            Budget(),
            concurrency=1,
            trial=0,
            watch=lambda call, *_: seen.append((call.origin, call.replayed)),
        )
        asyncio.run(loop(engine, request))
        store.save()
    return replies, seen


def searches_twice(call):
    return tool_call(call, "search", {"query": "cat"}, {"query": "pet"}) if call.number < 2 else "Mochi"


@pytest.mark.parametrize(
    ("name", "model", "options", "route", "mark"),
    [
        ("openai", "gpt-4o-mini", {}, "completions", None),
        ("openai", "gpt-6-luna", {}, "completions", "prompt_cache_breakpoint"),
        ("openai", "gpt-6-luna", {"reasoning_effort": "low"}, "responses", "prompt_cache_breakpoint"),
        ("openai", "gpt-6.2-sol", {}, "responses", "prompt_cache_breakpoint"),
        ("anthropic", "claude-sonnet-4-5", {}, "messages", "cache_control"),
    ],
)
def test_a_tool_loop_takes_the_route_that_its_model_needs_and_replays(
    provider, tmp_path, name, model, options, route, mark
):
    provider.script, file = searches_twice, tmp_path / "replies.jsonl"
    replies, seen = tool_loop(provider, name, model, file, **options)
    assert replies[0].tool_calls[1] == ToolCall("call_0_1", "search", '{"query": "pet"}')
    assert (replies[2].text, seen) == ("Mochi", [(Origin("query", "q1"), False)] * 3)
    assert {call.route for call in provider.calls} == {route}
    bodies = [json.dumps(call.body) for call in provider.calls]
    assert [body.count("call_0_1") for body in bodies] == [0, 2, 2], "each call, and its result"
    assert [body.count(mark or "cache") for body in bodies] == ([1, 2, 1] if mark else [0, 0, 0])
    assert ["tool_choice" in body for body in bodies] == [False, False, True]
    assert route != "responses" or (bodies[2].count("sealed-"), provider.calls[2].body["store"]) == (2, False)
    for cache in ("", "-of-a-colleague"):
        os.environ["MEMTRIAL_CACHE"] += cache
        assert tool_loop(provider, name, model, file if cache else None, **options)[0] == replies
    assert len(provider.calls) == 3


def test_our_requests_have_the_shapes_of_the_sdks(provider):
    import anthropic
    import openai
    from pydantic import TypeAdapter

    def exhaust(value):  # pydantic checks an Iterable only as it is read
        for each in (
            value.values() if isinstance(value, dict) else () if isinstance(value, str | int | float | None) else value
        ):
            exhaust(each)

    shapes = {
        ("anthropic", "claude-sonnet-4-5"): anthropic.types.message_create_params.MessageCreateParamsNonStreaming,
        ("openai", "gpt-6.2-sol"): openai.types.responses.response_create_params.ResponseCreateParamsNonStreaming,
        ("openai", "gpt-6-luna"): openai.types.chat.completion_create_params.CompletionCreateParamsNonStreaming,
    }
    for (name, model), shape in shapes.items():
        provider.reset()
        provider.script = searches_twice
        tool_loop(provider, name, model, temperature=None, max_tokens=5000)
        adapter = TypeAdapter(shape)
        for call in provider.calls:
            checked = adapter.validate_python(call.body)
            assert checked.keys() == call.body.keys()
            exhaust(checked)


class ClaudesCache:
    """Anthropic's documented rules: a marked prefix of 1,024 tokens or more is written once, and read afterwards."""

    def __init__(self, mark):
        self.mark, self.warm, self.dollars = mark, set(), 0

    def __call__(self, call):
        content = call.body["messages"][0]["content"]
        marked = "".join(part["text"] for part in content if isinstance(part, dict) and self.mark in part)
        tokens, prefix = len(call.prompt) // 4, len(marked) // 4 * (len(marked) >= 4096)
        read, written = (prefix, 0) if marked in self.warm else (0, prefix)
        self.warm.add(marked)
        self.dollars += ((tokens - prefix) * 3 + read * 0.3 + written * 3.75 + 16 * 15) / 1e6
        details = {"cached_tokens": read, "cache_write_tokens": written}
        usage = {"prompt_tokens": tokens, "completion_tokens": 16, "prompt_tokens_details": details}
        return completion(call, "Mochi", usage=usage)


@pytest.mark.parametrize(
    ("name", "model", "mark", "route"),
    [
        ("anthropic", "claude-sonnet-4-5", "cache_control", "messages"),
        ("openrouter", "anthropic/claude-sonnet-4.5", "prompt_cache_breakpoint", "completions"),
    ],
)
def test_claude_pays_for_a_shared_context_once_as_estimated(memtrial, provider, name, model, mark, route):
    os.environ["LLM_API_KEY"], provider.script = KEY, (server := ClaudesCache(mark))
    chat = conversation(*((f"Question {n}?", "x") for n in range(40)), turns=["It rained all day. " * 3000])
    run = [
        *locomo_file(chat),
        "model=chat",
        f"model.name={model}",
        f"provider={name}",
        f"provider.base_url={provider.url}",
    ]
    estimate = json.loads(memtrial("estimate", *run, "--json").ok().out)
    memtrial("run", *run, "budget=5", "out=a").ok()
    assert {call.route for call in provider.calls} == {route}
    assert server.dollars < estimate["prompt_tokens"] * 3 / 1e6 / 5
    assert read_json("a/usage.json")["answer"]["dollars_spent"] == pytest.approx(server.dollars, rel=1e-4)
    assert estimate["dollars"]["expected"] == pytest.approx(server.dollars, rel=0.15)


def test_claudes_replies_from_the_compatible_endpoint_still_replay(memtrial, paid, provider):
    os.environ["ANTHROPIC_API_KEY"] = KEY
    run = ["run", *paid, "model.name=claude-sonnet-4-5", "dataset.limit=2"]
    memtrial(*run, "out=a").ok()
    memtrial(*run, "provider=anthropic", "out=b").ok()
    assert ([call.route for call in provider.calls], read_lines("a/answers.jsonl")) == (
        ["completions"] * 2,
        read_lines("b/answers.jsonl"),
    )
