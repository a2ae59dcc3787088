"""A failure is a status, and a paid reply is never bought twice."""

import email.utils
import itertools
import os
import random
import resource
import signal
import sqlite3
import subprocess
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from stand_in import DROP, Raw, completion, error
from support import KEY, MEMTRIAL, closed_port, metrics, read_json, read_lines, shell, sums

from memtrial.llm.faults import retry_after
from memtrial.llm.messages import Message, Request


def statuses(file):
    return Counter(row["status"] for row in read_lines(file))


def upstream(raw):
    """An error as OpenRouter passes it on."""
    return Raw(400, {"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}})


def use_another_cache():
    os.environ["MEMTRIAL_CACHE"] += "-other"


def test_faults_change_no_hashed_file(memtrial, judged, provider):
    memtrial("run", *judged, "out=clean").ok()
    use_another_cache()
    faults = itertools.cycle(
        [
            lambda call: error(429, "rate_limit_exceeded", retry_after_ms="20"),
            lambda call: error(500, "server_error"),
            lambda call: DROP,
            lambda call: Raw(200, {"error": {"code": 502, "message": "Upstream failed."}}),
            lambda call: completion(call, None),
            lambda call: Raw(200, b'{"choices": [{"mess'),
            lambda call: "Let me think about wh" if call.judging else "",
            lambda call: time.sleep(3) or DROP,
        ]
    )
    draw = random.Random(0)
    provider.script = lambda call: next(faults)(call) if draw.random() < 0.15 else None
    memtrial("run", *judged, "provider.timeout=2", "out=faulty").ok()
    assert sums("clean") == sums("faulty")
    usage = read_json("faulty/usage.json")
    assert {*usage["answer"]["faults"], *usage["judge"]["faults"]} >= {"rate_limited", "dropped", "empty", "timeout"}


@pytest.mark.parametrize(
    ("reply", "status", "cause"),
    [
        (error(402, 402), "no_credit", "no credit"),
        (error(429, "insufficient_quota"), "no_credit", "no credit"),
        (Raw(200, {"error": {"code": 402, "message": "Pay."}}), "no_credit", "no credit"),
        (error(401, "invalid_api_key", f"Incorrect API key provided: {KEY}"), "bad_key", "refused the key"),
        (error(400, None, "Your credit balance is too low to access the API."), "no_credit", "no credit"),
        (Raw(400, [{"error": {"code": 400, "message": "API key not valid."}}]), "bad_key", "API key not valid"),
        (upstream('{"error": {"code": "insufficient_quota", "message": "Spent."}}'), "no_credit", "Spent."),
        (Raw(407, b"Log in"), "unreachable", "HTTP_PROXY"),
        (error(501, None), "unknown_model", "provider.base_url"),
        (error(403, None), "bad_key", "refused the key"),
        (error(404, "model_not_found"), "unknown_model", "does not know the model gpt-4o-mini"),
        (error(400, 400, "x is not a valid model ID"), "unknown_model", "does not know the model"),
        (Raw(307, b"", {"location": "/elsewhere"}), "unknown_model", "provider.base_url"),
        (error(429, "rate_limit_exceeded", retry_after="86400"), "rate_limited", "pause of 1440 minutes"),
    ],
)
def test_a_fatal_error_stops_at_once_with_no_score(memtrial, judged, provider, reply, status, cause):
    provider.script = lambda call: reply
    result = memtrial("run", *judged, "concurrency=1", "out=a")
    assert (result.status, len(provider.calls)) == (3, 1)
    assert cause in result.err
    assert KEY not in result.err + Path("a/usage.json").read_text()
    assert statuses("a/answers.jsonl") == {status: 1, "not_asked": 27}
    assert {key: metrics("a")[key] for key in ("score", "complete", "failed", "bounds")} == {
        "score": None,
        "complete": False,
        "failed": 28,
        "bounds": {"low": 0, "high": 1},
    }
    assert not Path("a/eval_results.json").exists()


@pytest.mark.parametrize("credit", [10, 50], ids=["while answering", "while judging"])
def test_the_same_command_finishes_and_pays_for_nothing_twice(memtrial, judged, provider, credit):
    provider.script = lambda call: error(429, "insufficient_quota") if call.number >= credit else None
    assert memtrial("run", *judged, "out=a").status == 3
    provider.reset()
    memtrial("run", *judged, "out=a").ok()
    assert {(prompt.startswith("Question:"), n) for prompt, n in provider.served.items()} == {(False, 1), (True, 3)}


@pytest.mark.parametrize(
    ("reply", "status", "calls"),
    [
        (lambda call: error(400, "context_length_exceeded"), "too_long", 1),
        (lambda call: error(413, None), "too_long", 1),
        (lambda call: upstream("prompt is too long"), "too_long", 1),
        (lambda call: completion(call, "Half an", "abort"), "aborted", 2),
        (lambda call: completion(call, "Half an", "error"), "aborted", 2),
        (lambda call: error(429, "rate_limit_exceeded", "Request too large for this tier"), "too_long", 1),
        (lambda call: error(400, "strange"), "rejected", 1),
        (lambda call: error(403, 403, "Your input was flagged"), "filtered", 1),
        (lambda call: completion(call, None, "content_filter"), "filtered", 1),
        (lambda call: "<think>Hm", "cut_off", 5),
        (lambda call: error(503, None), "provider_error", 2),
    ],
)
def test_one_bad_question_is_a_status_and_only_it_is_retried(memtrial, paid, provider, reply, status, calls):
    provider.script = lambda call: reply(call) if call.question == provider.calls[0].question else None
    run = ["run", *paid, "dataset.limit=4", "provider.attempts=2", "out=a"]
    result = memtrial(*run)
    assert (result.status, len(provider.calls)) == (3, 3 + calls)
    assert read_lines("a/answers.jsonl")[0] | {"answer": None, "status": status} == read_lines("a/answers.jsonl")[0]
    assert read_lines("a/scores.jsonl")[0]["score"] is None
    assert "1 of 4 questions failed" in result.out
    assert "from 0.00 to 25.00" in result.out
    assert "incomplete" in memtrial(*run, "allow_failed=1").ok().out
    provider.reset()
    memtrial(*run).ok()
    assert len(provider.calls) == 1


def test_an_unreadable_verdict_gets_five_attempts_then_fresh_ones(memtrial, judged, provider):
    provider.script = lambda call: "No, it was yesterday" if call.judging else None
    run = ["run", *judged, "dataset.limit=1", "judge.repeats=1", "out=a"]
    for attempts in (5, 10):
        assert memtrial(*run).status == 3
        assert (len(provider.answers), len(provider.verdicts)) == (1, attempts)
    assert (metrics("a")["score"], metrics("a")["failures"]) == (None, {"judge_unreadable": 1})
    provider.reset()
    memtrial(*run).ok()
    memtrial(*run).ok()
    assert len(provider.calls) == 1


def test_a_question_with_one_repeat_missing_narrows_the_bounds(memtrial, judged, provider):
    provider.script = lambda call: error(400, "strange") if call.number == 1 else None
    assert memtrial("run", *judged, "dataset.limit=1", "out=a").status == 3
    assert metrics("a")["bounds"] == {"low": 2 / 3, "high": 1}


def test_an_outage_stops_the_run_without_trying_every_question(memtrial, paid, provider):
    provider.script = lambda call: error(500, None)
    result = memtrial("run", *paid, "system=bm25", "concurrency=2", "provider.attempts=3")
    assert (result.status, "seems to be down" in result.err) == (3, True)
    assert len(provider.calls) <= 8, "one layer retries, and not the SDK too"
    result = memtrial("run", *paid, f"provider.base_url=http://127.0.0.1:{closed_port()}/v1")
    assert (result.status, "cannot connect" in result.err) == (3, True)


@pytest.mark.parametrize("status", [429, 402, 498])
def test_retry_after_is_honoured(memtrial, paid, provider, status):
    provider.script = lambda call: None if call.number else error(status, status, retry_after_ms="700")
    memtrial("run", *paid, "dataset.limit=1").ok()
    assert provider.calls[1].time - provider.calls[0].time >= 0.7


def test_retry_after_has_three_spellings():
    assert retry_after({"retry-after": "2", "retry-after-ms": "200"}) == 0.2
    assert retry_after({"retry-after": "2"}) == 2
    assert 50 < retry_after({"retry-after": email.utils.formatdate(time.time() + 60, usegmt=True)}) <= 60
    assert retry_after({"retry-after": "soon"}) == retry_after({"retry-after": "nan"}) == retry_after({}) == 0


def test_concurrency_backs_off_under_429s_and_recovers(memtrial, paid, provider):
    crowd = []

    def crowded(call):
        if call.number < 80 and provider.in_flight > 2:
            return error(429, "rate_limit_exceeded", retry_after_ms="10")
        crowd.append((call.number, provider.in_flight))
        return time.sleep(0.05)

    provider.script = crowded
    memtrial("run", *paid, "dataset.conversations=12", "system=bm25", "concurrency=12", "out=a").ok()
    assert read_json("a/usage.json")["answer"]["faults"]["rate_limited"] < 50
    assert max(count for number, count in crowd if number >= 80) > 6


@pytest.mark.parametrize("cap", ["requests_per_minute=300", "tokens_per_minute=400000"])
def test_a_cap_a_minute_spreads_the_calls(memtrial, paid, provider, cap):
    started = time.monotonic()
    memtrial("run", *paid, "dataset.limit=8", f"provider.{cap}").ok()
    assert provider.calls[-1].time - started >= 7 * 0.2


def stalled_run(overrides, provider, served, on_sigint=signal.SIG_DFL):
    """A process whose first calls were answered, and whose next four are held in flight."""
    release = threading.Event()
    provider.script = lambda call: None if call.number < served else release.wait(60) and None
    command = [*MEMTRIAL, "run", *overrides, "system=bm25", "concurrency=4", "out=a"]
    process = subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, on_sigint)
    )
    while len(provider.calls) < served + 4:
        assert process.poll() is None
        time.sleep(0.01)
    return process, release


def test_kill_9_loses_only_the_calls_in_flight(memtrial, paid, provider):
    process, release = stalled_run(paid, provider, served=10)
    process.kill()
    process.communicate()
    release.set()
    provider.reset()
    memtrial("run", *paid, "system=bm25", "out=a").ok()
    assert len(provider.calls) == 18


@pytest.mark.parametrize(
    ("stop", "on_sigint"),
    [(signal.SIGINT, signal.SIG_DFL), (signal.SIGTERM, signal.SIG_IGN)],
    ids=["Ctrl-C", "SIGTERM to a background job"],
)
def test_an_interruption_keeps_even_the_calls_in_flight(memtrial, paid, provider, stop, on_sigint):
    process, release = stalled_run(paid, provider, served=10, on_sigint=on_sigint)
    process.send_signal(stop)
    assert any("Waiting up to" in line for line in process.stderr)
    if stop == signal.SIGTERM:
        process.send_signal(stop)  # as `timeout` does
    release.set()
    said = process.communicate()[1]
    assert (process.returncode, "Traceback" in said, "same command resumes" in said) == (3, False, True)
    provider.reset()
    memtrial("run", *paid, "system=bm25", "out=a").ok()
    assert len(provider.calls) == 14


@pytest.mark.parametrize("on_nfs", ["0", "1"])
def test_processes_share_a_new_cache_and_buy_each_reply_once(paid, provider, on_nfs):
    os.environ["MEMTRIAL_CACHE_ON_NFS"] = on_nfs
    provider.script = lambda call: time.sleep(0.3) or f"reply {call.number}"
    processes = [subprocess.Popen([*MEMTRIAL, "run", *paid, "concurrency=4", f"out={out}"]) for out in "abc"]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(provider.calls) == 28
    assert sums("a") == sums("b") == sums("c")


@pytest.mark.parametrize(("here", "above", "mode"), [("nfs4", "ext4", "delete"), ("ext4", "nfs4", "wal")])
def test_a_cache_on_a_shared_disk_is_not_in_wal_mode(memtrial, paid, monkeypatch, here, above, mode):
    cache = Path(os.environ["MEMTRIAL_CACHE"]).resolve()
    disks = [SimpleNamespace(mountpoint=str(cache), fstype=here), SimpleNamespace(mountpoint="/", fstype=above)]
    monkeypatch.setattr("psutil.disk_partitions", lambda **_: disks)
    memtrial("run", *paid).ok()
    with closing(sqlite3.connect(cache / "replies.sqlite")) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == (mode,)


def test_a_damaged_cache_is_named_and_left_as_it_is(memtrial, paid, provider):
    memtrial("run", *paid).ok()
    provider.reset()
    file = Path(os.environ["MEMTRIAL_CACHE"], "replies.sqlite")
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE replies SET reply = x'00' WHERE rowid = 1")
    assert "replies.sqlite is damaged" in memtrial("run", *paid).err
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 99")
    memtrial("run", *paid).refused("newer memtrial")
    file.write_bytes(b"rubbish" * 500)
    result = memtrial("run", *paid)
    assert (result.status, "replies.sqlite is damaged" in result.err) == (3, True)
    assert (provider.calls, file.read_bytes()) == ([], b"rubbish" * 500)


def test_a_full_disk_stops_the_spending_and_the_run_resumes(memtrial, paid, provider):
    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    result = shell(*MEMTRIAL, "run", *paid, "concurrency=2", "out=a", preexec_fn=limited)
    assert (result.status, "disk is full" in result.err, "Traceback" in result.err) == (3, True, False)
    assert 0 < len(provider.calls) < 28
    memtrial("run", *paid, "out=a").ok()
    assert len(provider.calls) <= 28 + 3


def test_cache_keys_are_frozen_and_do_not_depend_on_the_pieces():
    def key(*pieces):
        return Request((Message("user", pieces),), 1).identify("http://x/v1", {"model": "m", "temperature": 0.0}, 2).key

    assert key("é", "b") == key("éb") == "01c3264239a13a2bcf4b6eb0486ca57fa35a8e7c97fc82f01b544a21a3c418bf"
