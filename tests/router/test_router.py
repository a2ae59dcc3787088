"""`memtrial router` as a process, between the real SDK and a stand-in."""

import base64
import http.client
import json
import os
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import anthropic
import openai
import pytest
from stand_in import DROP, Raw, completion, error, events, tool_call
from support import KEY, MEMTRIAL

GROQ_KEY = "gsk-test-9876543210"
HELLO = [{"role": "user", "content": "Hello"}]
BILL = {"model": "real", "choices": [], "usage": {"prompt_tokens": 1_000_000, "completion_tokens": 0}}
PRICE = ["chat.price.input=1", "chat.price.output=1", "chat.price.longest_output=10"]


class Running:
    def __init__(self, process, key):
        self.process = process
        self.url = process.stdout.readline().strip().removeprefix("OPENAI_BASE_URL=")
        self.sdk = openai.OpenAI(base_url=self.url, api_key=key)

    def chat(self, **fields):
        return self.sdk.chat.completions.create(**{"model": "gpt-4o-mini", "messages": HELLO, **fields})

    def post(self, body, **headers):
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc)
        connection.request("POST", "/v1/chat/completions", body, {k.replace("_", "-"): v for k, v in headers.items()})
        response = connection.getresponse()
        return response.status, json.load(response)

    def log(self):
        self.process.terminate()
        log = self.process.communicate()[1]
        assert self.process.returncode == 0, log
        return log


@pytest.fixture
def start(provider):
    Path(".env").write_text(f"OPENAI_API_KEY={KEY}\nGROQ_API_KEY={GROQ_KEY}\n")
    upstreams = [f"chat.base_url={provider.url}", f"embeddings.base_url={provider.url}"]
    with ExitStack() as stack:

        def start(*overrides, key="any"):
            command = [*MEMTRIAL, "router", "--port", "0", *upstreams, *overrides]
            process = stack.enter_context(subprocess.Popen(command, stdout=-1, stderr=-1, text=True))
            stack.callback(process.kill)
            return Running(process, key)

        yield start


def test_chat_tools_and_embeddings_go_to_their_upstreams_with_their_own_keys(start, provider):
    router = start()
    assert [router.chat(model=name).model for name in ("gpt-4o", "gpt-3.5-turbo", "other", "other")] == [
        *["openai/gpt-oss-20b"] * 2,
        *["other"] * 2,
    ]
    assert len(provider.calls) == 4, "nothing is cached unless asked"

    provider.script = lambda call: None if call.embedding else tool_call(call, "note", {"text": "é"})
    extras = {"tools": [{"type": "function", "function": {"name": "note"}}], "response_format": {"type": "json_object"}}
    message = router.chat(**extras, messages=[HELLO[0] | {"name": "Ada"}]).choices[0].message
    assert (message.content, json.loads(message.tool_calls[0].function.arguments)) == (None, {"text": "é"})
    assert provider.calls[-1].body == {
        **extras,
        "model": "openai/gpt-oss-20b",
        "messages": [{"role": "user", "content": "Ada: Hello"}],
    }

    embed = router.sdk.embeddings.create
    numbers = embed(model="text-embedding-3-small", input="a cat").data[0].embedding
    packed = embed(model="text-embedding-3-small", input="a cat", encoding_format="base64").data[0].embedding
    assert (sum(numbers), list(struct.unpack("<256f", base64.b64decode(packed)))) == (1, numbers)
    keys = {(call.embedding, call.headers["authorization"]) for call in provider.calls}
    assert keys == {(False, f"Bearer {GROQ_KEY}"), (True, f"Bearer {KEY}")}
    assert {"gpt-4o", "openai/gpt-oss-20b"} < {model.id for model in router.sdk.models.list()}
    assert "on 7 calls" in router.log().replace("Made", "on")


def test_streams(start, provider):
    router = start()
    replies = iter([error(500, "server_error"), events({"error": {"code": 502, "message": "Busy"}})])
    provider.script = lambda call: next(replies, events("Hel", "lo", BILL, None))
    assert [chunk.choices[0].delta.content for chunk in router.chat(stream=True)] == ["Hel", "lo"]
    assert list(router.chat(stream=True, stream_options={"include_usage": True}))[-1].usage.prompt_tokens == 10**6

    provider.script = lambda call: tool_call(call, "note", {})
    assert next(router.chat(stream=True)).choices[0].delta.tool_calls[0].function.name == "note"

    for broken in (events("Hel"), events("Hel", {"error": {"code": 502, "message": "Busy"}}, None)):
        provider.reset()
        provider.script = lambda call, broken=broken: broken
        stream = router.chat(stream=True)
        assert next(stream).model == "real"
        with pytest.raises(openai.APIError):
            next(stream)
        assert len(provider.calls) == 1, "half a reply is not followed by another"


def test_responses_and_messages_are_served_to_their_sdks_with_the_token(start, provider):
    os.environ.update(ANTHROPIC_BASE_URL=provider.url.removesuffix("/v1"), ANTHROPIC_API_KEY="sk-ant-test")
    os.environ["MEMTRIAL_ROUTER_TOKEN"] = token = "a-long-enough-token"
    router, provider.script = start("cache=true", key=token), lambda call: "Mochi"
    claude = anthropic.Anthropic(base_url=router.url.removesuffix("/v1"), api_key=token).messages
    to_claude, to_luna = {"model": "claude", "max_tokens": 9, "messages": HELLO}, {"model": "gpt-6-luna", "input": "Hi"}
    for _ in range(2):
        assert (
            claude.create(**to_claude).content[0].text == router.sdk.responses.create(**to_luna).output_text == "Mochi"
        )
    with claude.stream(**to_claude) as first, router.sdk.responses.stream(**to_luna) as second:
        assert first.get_final_text() == second.get_final_response().output_text == "Mochi"
    sent = [(call.route, call.body["model"], call.headers.get("x-api-key")) for call in provider.calls]
    assert sent == [("messages", "claude", "sk-ant-test"), ("responses", "openai/gpt-oss-20b", None)] * 2
    provider.script = lambda call: error(400, "invalid_request_error", "prompt is too long")
    with pytest.raises(anthropic.BadRequestError, match="too long"):
        claude.create(**to_claude | {"max_tokens": 8})


def test_an_error_keeps_its_status_and_body_but_no_key_and_the_router_lives_on(start, provider):
    router = start("chat.attempts=2")
    for status, code, calls in [
        (401, "invalid_api_key", 1),
        (400, "context_length_exceeded", 1),
        (404, "model_not_found", 1),
        (429, "insufficient_quota", 1),
        (429, "rate_limit_exceeded", 2),
        (503, "server_error", 2),
    ]:
        provider.reset()
        provider.script = lambda call, status=status, code=code: error(status, code, f"Not with {GROQ_KEY}")
        with pytest.raises(openai.APIStatusError) as caught:
            router.chat()
        assert (caught.value.status_code, caught.value.body) == (status, {"code": code, "message": "Not with [key]"})
        assert len(provider.calls) == calls, "the SDK adds no retries of its own"
    for reply in (DROP, Raw(200, b"<html>"), Raw(200, {"choices": []}), Raw(302, b"", {"location": provider.url})):
        provider.script = lambda call, reply=reply: reply
        assert router.post(json.dumps({"model": "m", "messages": HELLO}))[0] == 502
    provider.script = lambda call: Raw(200, {"error": {"code": 402}})
    assert router.post(json.dumps({"model": "m", "messages": HELLO})) == (402, {"error": {"code": 402}})
    for nothing in ("", None):
        provider.script = lambda call, nothing=nothing: completion(call, nothing)
        assert router.chat().choices[0].message.content == nothing
    assert GROQ_KEY not in router.log()


def test_refused_fields_are_translated_once_and_for_all(start, provider):
    def strict(call):
        for field in ("max_tokens", "temperature", "tools"):
            if field in call.body:
                return error(
                    400, "unsupported_parameter", f"Unsupported parameter: '{field}'. Try max_completion_tokens."
                )
        return None

    router, provider.script = start("preset=local", "models.gpt-4o-mini=llama"), strict
    for _ in range(2):
        router.chat(model="gpt-4o", max_tokens=5, temperature=0)
    assert len(provider.calls) == 4
    assert provider.calls[-1].body == {"model": "llama", "messages": HELLO, "max_completion_tokens": 5}
    assert provider.calls[-1].headers["authorization"] == "Bearer none"
    with pytest.raises(openai.BadRequestError, match="tools"):
        router.chat(tools=[{"type": "function", "function": {"name": "note"}}])


def test_the_models_own_words_in_an_error_teach_nothing(start, provider):
    router = start()
    failure = {"message": "Unknown tool", "failed_generation": "The temperature is unknown"}
    provider.script = lambda call: Raw(400, {"error": failure})
    with pytest.raises(openai.BadRequestError):
        router.chat(temperature=0)
    assert len(provider.calls) == 1


def test_nothing_is_bought_for_a_client_that_has_left(start, provider):
    router, release = start("concurrency=1"), threading.Event()
    provider.script = lambda call: release.wait() and None
    for _ in range(3):
        with pytest.raises(openai.APITimeoutError):
            router.sdk.with_options(timeout=0.3, max_retries=0).chat.completions.create(model="left", messages=HELLO)
    release.set()
    router.chat()
    assert [call.body["model"] for call in provider.calls].count("left") <= 1


def test_the_budget_counts_streams_and_the_cache_is_free(start, provider):
    router = start("budget=0.5", "cache=true", *PRICE)
    provider.script = lambda call: time.sleep(0.3)
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(lambda _: router.chat(), range(2))
    assert first == second == router.chat()
    provider.script = lambda call: events("Hi", BILL, None)
    list(router.chat(stream=True))
    with pytest.raises(openai.APIStatusError, match=r"budget of \$0.5") as caught:
        router.chat(seed=1)
    assert (caught.value.status_code, len(provider.calls)) == (402, 2)
    assert "Spent $1.00" in router.log()


def test_what_is_not_let_through(start, provider):
    router, body = start("max_body_megabytes=0.001"), json.dumps({"model": "m", "messages": HELLO})
    for status, sent, headers in [
        (403, body, {"origin": "https://example.com"}),
        (403, body, {"origin": "null"}),
        (403, body, {"sec_fetch_site": "cross-site"}),
        (403, body, {"host": "example.com"}),
        (413, body + " " * 2000, {}),
        (413, iter([body.encode(), b" " * 2000]), {}),
        (400, "{", {}),
        (400, "[]", {}),
        (400, '{"model": "m", "messages": ["x"]}', {}),
    ]:
        got, reply = router.post(sent, **headers)
        assert (got, bool(reply["error"]["message"])) == (status, True)
    with pytest.raises(openai.NotFoundError, match="It serves POST /v1/chat/completions"):
        router.sdk.moderations.create(input="Hello")
    with pytest.raises(openai.BadRequestError, match="background"):
        router.sdk.responses.create(model="m", input="Hello", background=True)
    assert provider.calls == []


def test_another_address_needs_a_token_which_every_request_then_needs(start, memtrial, provider):
    memtrial("router", "host=0.0.0.0").refused("MEMTRIAL_ROUTER_TOKEN")
    memtrial("router", "chat.base_url=http://localhost:5001/v1").refused("own address")
    memtrial("router", "--port", provider.server_port).refused("--port")
    memtrial("router", "prot=1").refused("port")
    os.environ["MEMTRIAL_ROUTER_TOKEN"] = token = "a-long-enough-token"
    router = start(key=token)
    assert router.post(json.dumps({"model": "m", "messages": HELLO}))[0] == 401
    router.chat()
    assert [call.headers["authorization"] for call in provider.calls] == [f"Bearer {GROQ_KEY}"]
