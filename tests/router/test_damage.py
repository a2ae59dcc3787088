"""A system is given no damaged reply, and none is replayed."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import pytest
from routing import routed
from stand_in import completion, embeddings, error, events
from support import KEY, conversation, locomo_file, metrics, read_lines

AS_JSON = {"response_format": {"type": "json_object"}}
SCHEMA = {"type": "object", "required": ["facts"]}
AS_FACTS = {"response_format": {"type": "json_schema", "json_schema": {"name": "facts", "schema": SCHEMA}}}
EXTRACTOR = """
import json, os, urllib.request

def say(text, **fields):
    body = json.dumps({"model": "gpt-4o-mini", "messages": [{"role": "user", "content": text}], **fields})
    with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode()) as response:
        return json.load(response)["choices"][0]["message"]["content"]

class Swallows:
    def reset(self): self.facts = []
    def ingest(self, context):
        for line in context.splitlines()[1:]:
            try:
                self.facts += json.loads(say(line, response_format={"type": "json_object"}))["facts"]
            except Exception:
                pass
    def query(self, question): return " ".join(self.facts) or "Nothing"

class Raises(Swallows):
    def ingest(self, context):
        for line in context.splitlines()[1:]:
            self.facts += json.loads(say(line))["facts"]
"""


def text_of(reply):
    return reply.choices[0].message.content


@pytest.mark.parametrize(
    ("phase", "fields", "text", "ending", "status"),
    [
        ("ingest", {}, "Ada has a", "length", "cut_off"),
        ("ingest", {"max_tokens": 2000}, "Ada has a", "length", "cut_off"),
        ("query", AS_JSON, '{"facts": ["Ada', "length", "cut_off"),
        ("query", {"max_tokens": 50}, "<think>The cat", "length", "cut_off"),
        ("query", AS_JSON, "Sure! Here are the facts.", "stop", "unreadable"),
        ("ingest", AS_JSON, "", "stop", "empty"),
        ("ingest", AS_FACTS, '{"type": "object"}', "stop", "unreadable"),
        ("ingest", AS_FACTS, '<think>Hm</think>```json\n{"facts": []}\n```', "stop", None),
        ("ingest", {"max_tokens": 1}, "7", "length", None),
        ("query", {"max_tokens": 50}, "Her cat is", "length", None),
    ],
)
def test_a_damaged_reply_is_tried_again_and_bought_anew_once_mended(provider, phase, fields, text, ending, status):
    provider.script = lambda call: completion(call, text, ending)
    with routed(provider, phase) as router:
        if status:
            with pytest.raises(openai.APIStatusError):
                router.chat(**fields)
        else:
            assert text_of(router.chat(**fields)) == text
        assert (router.statuses(), len(provider.calls)) == ([status], 3 if status else 1)
    provider.reset()
    provider.script = lambda call: '{"facts": ["mended"]}'
    for _ in range(2):
        with routed(provider, phase) as router:
            assert ("mended" in text_of(router.chat(**fields)), len(provider.calls)) == (bool(status), bool(status))


def test_a_stream_reaches_the_system_only_once_it_is_whole(provider):
    replies = iter([events('{"fa'), events('{"fa', None), events('{"fa', 'cts": []}', None)])
    provider.script = lambda call: next(replies)
    for _ in range(2):
        with routed(provider) as router:
            assert [chunk.choices[0].delta.content for chunk in router.chat(stream=True, **AS_JSON)] == [
                '{"fa',
                'cts": []}',
            ]
    assert len(provider.calls) == 3


def test_a_damaged_reply_that_an_earlier_release_stored_is_not_replayed(provider, monkeypatch):
    provider.script = lambda call: completion(call, '{"facts": ["Ada', "length")
    with monkeypatch.context() as patched, routed(provider) as router:
        patched.setattr("memtrial.router.relay.undamaged", lambda call, reply: reply)
        router.chat(**AS_JSON)
    provider.script = lambda call: "{}"
    with routed(provider) as router:
        assert text_of(router.chat(**AS_JSON)) == "{}"


def numbered(*indices):
    def script(call):
        reply = embeddings(call)
        reply.body["data"] = [item | {"index": n} for item, n in zip(reply.body["data"], indices, strict=False)]
        return reply

    return script


@pytest.mark.parametrize("indices", [(0, 1, 0, 1), (0, 1, 2), (1, 2, 3, 4), (0, 0, 0, 0)])
def test_wrongly_numbered_embeddings_are_a_fault_of_the_provider(provider, indices):
    texts = {"model": "text-embedding-3-small", "input": ["cat", "dog", "owl", "eel"]}
    provider.script = numbered(*indices)
    with routed(provider) as router:
        with pytest.raises(openai.APIStatusError, match="numbered from 0"):
            router.openai.embeddings.create(**texts)
        assert (router.statuses(), len(provider.calls)) == (["provider_error"], 2)
    provider.script = numbered(1, 0, None, 3)
    with routed(provider) as router:
        vectors = [item.embedding for item in router.openai.embeddings.create(**texts).data]
    in_order = [item["embedding"] for item in embeddings(provider.calls[-1]).body["data"]]
    assert vectors == [in_order[n] for n in (1, 0, 2, 3)]


def test_wrongly_numbered_embeddings_that_were_stored_are_bought_again(provider, monkeypatch):
    texts = {"model": "text-embedding-3-small", "input": ["cat", "dog"]}
    provider.script = numbered(0, 0)
    with monkeypatch.context() as patched, routed(provider) as router:
        patched.setattr("memtrial.llm.wire.embeddings._indices", lambda body: [0, 1])
        router.openai.embeddings.create(**texts)
    provider.reset()
    with routed(provider) as router:
        assert [item.index for item in router.openai.embeddings.create(**texts).data] == [0, 1]


@pytest.mark.parametrize("taken", [{"json_object"}, set()])
def test_a_refused_response_format_is_asked_for_in_words(provider, taken):
    def picky(call):
        if call.body.get("response_format", {}).get("type") not in {None, *taken}:
            return error(400, "invalid_request_error", "This response_format type is unavailable now")
        return '```json\n{"facts": ["Mochi"]}\n```'

    provider.script = picky
    with routed(provider) as router:
        replies = [text_of(router.chat(**AS_FACTS, seed=seed)) for seed in range(3)]
        sent = [exchange.sent for exchange in router.traffic.collect(5, 1)]
    assert (replies, sent) == (['{"facts": ["Mochi"]}'] * 3, [{"response_format": next(iter(taken), None)}] * 3)
    assert (len(provider.calls), json.dumps(SCHEMA) in provider.calls[-1].prompt) == (5 - len(taken), True)


def test_all_products_reason_alike_and_a_reply_at_another_effort_is_not_replayed(provider):
    def extract(effort):
        with routed(provider, effort=effort) as router:
            for fields in ({"temperature": 0.1}, {"temperature": 1}, {"reasoning_effort": "low"}):
                router.chat(model="gpt-6-luna", **fields)
        return [call.body.get("reasoning_effort") for call in provider.calls]

    assert extract(None) == ["none", None, "low"]
    assert extract("none") == extract("none") == ["none", None, "low", "none", "none"]


@pytest.mark.parametrize(("differ", "unordered"), [(True, 5), (False, 0)])
def test_replies_to_one_request_sent_at_once_are_counted_also_in_a_replay(provider, differ, unordered):
    together = threading.Barrier(5)
    provider.script = lambda call: [together.wait(30), f"Guess {call.number * differ}"][1]
    with routed(provider, "query") as router, ThreadPoolExecutor(5) as threads:
        bought = sorted(threads.map(lambda _: text_of(router.chat()), range(5)))
    with routed(provider, "query") as again:
        assert sorted(text_of(again.chat()) for _ in range(5)) == bought
    assert [each.usage.record().get("unordered_replies", 0) for each in (router, again)] == [unordered] * 2


@pytest.fixture
def extractor(provider):
    os.environ["OPENAI_API_KEY"] = KEY
    Path("mine.py").write_text(EXTRACTOR)
    pets = conversation(("Cat?", "Mochi"), ("Dog?", "Rex"), turns=["Hello", "Mochi", "Rex"])
    return ["run", "system=custom", *locomo_file(pets), f"provider.base_url={provider.url}", "out=a"]


def facts(call):
    return json.dumps({"facts": [call.prompt]})


@pytest.mark.parametrize(
    ("system", "status", "bought"),
    [("Swallows", "ingest_unreadable", ["Mochi"]), ("Raises", "ingest_error", ["Mochi", "Rex"])],
)
def test_a_lost_extraction_is_a_status_and_only_it_is_bought_again(
    memtrial, provider, extractor, system, status, bought
):
    run = [*extractor, f"system._target_=mine.{system}"]
    provider.script = lambda call: "I found a cat." if "Mochi" in call.prompt else facts(call)
    assert (memtrial(*run).status, {answer["status"] for answer in read_lines("a/answers.jsonl")}) == (3, {status})
    provider.reset()
    provider.script = facts
    memtrial(*run).ok()
    assert (metrics("a")["score"], [call.prompt.split()[-1] for call in provider.calls]) == (1, bought)


@pytest.mark.parametrize(("text", "bought"), [('{"facts": ["Moc', ["Mochi"]), ('{"facts": []}', [])])
def test_outputs_of_an_earlier_release_are_not_reused_after_a_cut_off_extraction(
    memtrial, provider, extractor, monkeypatch, text, bought
):
    run = [*extractor, "system._target_=mine.Swallows", "fresh=false"]
    provider.script = lambda call: text if "Mochi" in call.prompt else facts(call)
    with monkeypatch.context() as patched:
        patched.setattr("memtrial.router.relay.undamaged", lambda call, reply: reply)
        patched.setattr("memtrial.llm.cache.ReplyCache.set_record", lambda *_: None)
        memtrial(*run).ok()
    provider.reset()
    provider.script = facts
    for _ in range(2):
        memtrial(*run).ok()
        assert (metrics("a")["score"], [call.prompt.split()[-1] for call in provider.calls]) == (
            1 if bought else 0.5,
            bought,
        )
