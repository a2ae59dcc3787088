"""A fault is found early, named with its fix, and stored in the run if it makes the score doubtful."""

import json
import os
import re
import ssl
from collections import Counter
from pathlib import Path

import pytest
from stand_in import StandIn, completion, error
from support import KEY, metrics, read_json, read_lines, shell, sums

from memtrial.llm.cache import ReplyCache
from memtrial.llm.messages import Reply

AGENT = """
class Agent:
    def reset(self): pass
    def ingest(self, context): open("ingested", "a").write("x")
    def query(self, question): return question
"""


@pytest.mark.parametrize(
    ("reply", "answers", "cause"),
    [
        (error(401, "invalid_api_key"), 1, "refused the key"),
        (error(400, "strange", "Request 1 makes no sense"), 10, "refused 10 requests in the same words"),
        ("I would rather not say", 10, "10 requests in a row got no usable reply"),
    ],
)
def test_a_dead_judge_is_found_before_the_answers_are_paid_for(memtrial, judged, provider, reply, answers, cause):
    provider.script = lambda call: reply if call.judging else None
    result = memtrial("run", *judged)
    assert (result.status, len(provider.answers), cause in result.err) == (3, answers, True)


def test_it_is_found_when_the_first_questions_are_cached_and_under_dvc(memtrial, judged, provider):
    memtrial("run", *judged, "dataset.limit=3").ok()
    provider.reset()
    provider.script = lambda call: error(404, "model_not_found") if call.judging else None
    options = {
        "dataset": {"conversations": 2},
        "provider": {"base_url": provider.url},
        "judge": {f"{role}_prompt": {"file": f"../{role}.txt"} for role in ("system", "user")},
    }
    Path("params.yaml").write_text(
        json.dumps({"runs": {"a": {"model": "gpt-4o-mini", "judge": "locomo", "set": options}}})
    )
    memtrial("stage", "compose").ok()
    assert (memtrial("stage", "answer", "a").status, len(provider.answers), len(provider.verdicts)) == (3, 1, 1)
    provider.reset()
    memtrial("stage", "answer", "a").ok()
    memtrial("stage", "judge", "a").ok()
    repeats = Counter(call.prompt for call in provider.verdicts)
    assert (len(provider.answers), set(repeats.values())) == (24, {3}), "the check costs no extra call"


def test_it_is_found_before_a_system_ingests_a_second_episode(memtrial, judged, provider):
    Path("mine.py").write_text(AGENT)
    provider.script = lambda call: error(401, "invalid_api_key")
    assert memtrial("run", *judged[1:], "system=custom", "system._target_=mine.Agent").status == 3
    assert (Path("ingested").read_text(), len(provider.calls)) == ("x", 1)


def test_a_judge_of_batches_is_checked_with_its_first_batch(memtrial, paid, provider):
    def batch(call):
        items = re.findall(r"Item (\d+)", call.prompt)
        return json.dumps([{"item": int(item), "label": "WRONG"} for item in items]) if items else None

    provider.script = batch
    memtrial("run", *paid, "judge=masbench", "out=a").ok()
    assert ("Item 10" in provider.calls[10].prompt, len(provider.calls)) == (True, 28 + 4)
    assert read_json("a/usage.json")["judge"]["cache_hits"] == 0


@pytest.mark.parametrize(("code", "calls"), [("strange", 10), ("context_length_exceeded", 28), ("content_filter", 28)])
def test_only_refusals_that_are_not_about_one_question_stop_a_stage(memtrial, paid, provider, code, calls):
    provider.script = lambda call: error(400, code, f"Not so (req_{call.number}).")
    assert (memtrial("run", *paid).status, len(provider.calls)) == (3, calls)


def test_an_aborted_reply_that_is_already_cached_is_not_replayed(memtrial, paid, provider, monkeypatch):
    add = ReplyCache.add
    with monkeypatch.context() as patched:
        patched.setattr(ReplyCache, "add", lambda cache, key, reply, **_: add(cache, key, Reply("Half an", "abort")))
        memtrial("run", *paid, "dataset.limit=1").ok()
    memtrial("run", *paid, "dataset.limit=1", "out=a").ok()
    assert (len(provider.calls), read_lines("a/answers.jsonl")[0]["answer"]) == (2, provider.calls[1].question)


def test_a_refused_key_is_traced_to_its_source(memtrial, paid, provider):
    provider.script = lambda call: error(401, "invalid_api_key")
    Path(".env").write_text("OPENAI_API_KEY=sk-the-good-one")
    said = memtrial("run", *paid).err
    assert ("OPENAI_API_KEY, which is set in the shell" in said, "hides another value in" in said) == (True, True)
    assert KEY not in said
    del os.environ["OPENAI_API_KEY"]
    assert f"OPENAI_API_KEY, which is set in {Path('.env').resolve()}" in memtrial("run", *paid).err


def test_an_untrusted_certificate_and_a_proxys_login_are_named_at_once(memtrial, paid, provider):
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    shell("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "cert", *subject).ok()
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain("cert", "key")
    with StandIn() as secure:
        secure.get_request = lambda: (context.wrap_socket(secure.socket.accept()[0], server_side=True), None)
        run = ["run", *paid, "dataset.limit=2", f"provider.base_url={secure.url.replace('http', 'https')}", "out=a"]
        for proxy, setting in ((provider.url.removesuffix("/v1"), "HTTPS_PROXY"), ("", "SSL_CERT_FILE")):
            os.environ["https_proxy"] = proxy
            assert setting in memtrial(*run).err
            assert read_json("a/usage.json")["answer"]["retries"] == 0
        os.environ["SSL_CERT_FILE"] = "cert"
        memtrial(*run).ok()
        secure.shutdown()


@pytest.mark.parametrize(
    "complaint", ["The maximum context length is 1024 tokens, but you sent {}.", "It is too long."]
)
def test_a_prompt_that_is_too_long_gets_a_limit_that_fits(memtrial, paid, provider, complaint):
    def small(call):
        return error(400, None, complaint.format(tokens)) if (tokens := len(call.prompt) // 3) > 1024 else None

    provider.script = small
    (setting,) = re.findall(r"context.max_tokens=\d+", memtrial("run", *paid, "context.max_tokens=1024").err)
    memtrial("run", *paid, setting).ok()


@pytest.mark.parametrize(
    ("changes", "served", "said"),
    [
        (lambda call: {"usage": {"prompt_tokens": len(call.prompt) // 8}}, {"cut_prompts": 2}, "to have cut 2 prompts"),
        (lambda call: {"model": "small.gguf"}, {"models": ["small.gguf"]}, "model that answered was small.gguf"),
    ],
)
def test_a_low_count_or_another_model_is_stored_and_shown(memtrial, paid, provider, changes, served, said):
    provider.script = lambda call: completion(call, "x", **changes(call))
    for out in "ab":  # the second is from the cache
        memtrial("run", *paid, "dataset.limit=2", f"out={out}").ok()
    assert (metrics("b")["served"], sums("a")) == ({"model": served}, sums("b"))
    memtrial("tables", "b", "--out", "tables").ok()
    assert said in Path("tables/overall.md").read_text()
    assert said in " ".join(memtrial("audit", "b").out.split())


def test_the_judge_that_answered_and_each_backend_are_recorded(memtrial, judged, provider):
    def served(call):
        return completion(call, '{"label": "WRONG"}', model="small.gguf", provider=f"Cloud {call.number % 2}")

    provider.script = served
    shown = memtrial("run", *judged, "dataset.limit=1", "out=a").ok().out
    assert "Judge: locomo (small.gguf, 3 repeats)" in shown
    assert read_lines("a/answers.jsonl")[0]["backend"] == "Cloud 0"
    assert metrics("a")["served"]["judge"]["backends"] == ["Cloud 0", "Cloud 1"]


def test_the_last_marker_counts_under_an_own_prompt_and_odd_replies_are_counted(memtrial, paid, provider):
    replies = ["FINAL ANSWER: Oslo", "FINAL ANSWER: Oslo\nNo.\nFINAL ANSWER: Bergen", "Oslo? **Final Answer:** Bergen"]
    provider.script = lambda call: replies[call.number]
    Path("mine.txt").write_text("{context}\n{question}\nEnd with FINAL ANSWER:")
    shown = memtrial("run", *paid, "dataset.limit=3", "concurrency=1", "prompt.file=mine.txt", "out=a").ok().out
    assert [answer["answer"] for answer in read_lines("a/answers.jsonl")] == ["Oslo", "Bergen", replies[2]]
    assert metrics("a")["served"] == {"model": {"marker_missing": 1, "marker_repeated": 1}}
    assert "1 answer lacked the FINAL ANSWER: marker" in " ".join(shown.split())


@pytest.mark.parametrize("echoes", [False, True], ids=["names its model", "repeats the name asked for"])
def test_a_swapped_local_model_is_asked_again_and_no_server_is_needed_to_replay(memtrial, paid, provider, echoes):
    def answer_with(loaded):
        provider.models = loaded and [{"id": loaded}]
        provider.script = lambda call: completion(call, f"by {loaded}", model=call.body["model"] if echoes else loaded)
        memtrial("run", *paid, "provider=local", "dataset.limit=1", "out=a").ok()
        return (
            read_lines("a/answers.jsonl")[0]["answer"],
            metrics("a")["served"]["model"]["models"],
            len(provider.calls),
        )

    assert answer_with("one.gguf") == ("by one.gguf", ["one.gguf"], 1)
    assert answer_with("two.gguf") == ("by two.gguf", ["two.gguf"], 2)
    assert answer_with("one.gguf") == ("by one.gguf", ["one.gguf"], 2)
    provider.shutdown()
    provider.server_close()
    assert answer_with(None) == ("by two.gguf", ["two.gguf"], 2)
