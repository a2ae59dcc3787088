"""system=add_search, against a service that holds its client to the contract."""

import json
import os
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import ROOT, conversation, locomo_file, metrics, read_lines

from memtrial.io.text import keywords


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Routes)
        self.added, self.keys, self.busy, self.spoil, self.searches_everyone = {}, set(), 0, {}, False
        self.system = ["system=add_search", f"system.url=http://127.0.0.1:{self.server_port}"]
        self.fault, self.asked = 429, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, request_id, user_id, session_id, messages):
        assert messages
        assert all(message["role"] in ("user", "assistant") and message["content"] for message in messages)
        self.added.setdefault(request_id, (user_id, session_id, messages))
        return {"success": True, "request_id": request_id, "user_id": user_id, "session_id": session_id}

    def search(self, query, user_id, top_k):
        self.asked.append(top_k)
        held = [m for user, _, ms in list(self.added.values()) if user == user_id or self.searches_everyone for m in ms]
        best = sorted(held, key=lambda m: len(set(keywords(m["content"])) & set(keywords(query))))[::-1][:top_k]
        dates = [datetime.fromtimestamp(message["timestamp"] / 1000, UTC).isoformat() for message in best]
        return {
            "data": [{"id": "1", "content": m["content"], "created_at": d} for m, d in zip(best, dates, strict=True)]
        }


class Routes(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200 if self.path == "/health" else 404, b"fine")

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.keys.add(self.headers["authorization"])
        reply = getattr(server, self.path.rpartition("/")[2])(**body) | server.spoil
        server.busy -= 1
        if server.busy < 0 or server.fault:  # or else it hangs up
            self.reply(server.fault if server.busy >= 0 else 200, json.dumps(reply).encode())

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("retry-after", "0")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with Service() as server:
        yield server
        server.shutdown()


def cat():
    return locomo_file(
        conversation(("What is the cat called?", "Mochi"), turns=["Hi.", "", "My cat is Mochi.", "Bye."])
    )


def test_it_passes_the_check(memtrial, service):
    memtrial("check", *service.system).ok()


def test_it_sends_dated_batches_once_although_the_service_is_busy(memtrial, service):
    os.environ["MEMORY_API_KEY"], service.busy = "the-key", 2
    memtrial("run", *service.system, *cat(), "system.batch_size=2", "system.add_route=/v1/add", "out=a").ok()
    (user, session, first), (*same, second) = service.added.values()
    assert (same, len(first), len(second), service.keys) == ([user, session], 2, 1, {"Bearer the-key"})
    assert first[0] == {"role": "user", "content": "Ada: Hi.", "timestamp": 1683554160000}
    assert read_lines("a/answers.jsonl")[0]["answer"] == "[8 May 2023] Ada: My cat is Mochi."


@pytest.mark.parametrize(
    ("spoil", "options", "status", "message"),
    [
        ({"success": False}, [], "ingest_error", '"success": true'),
        ({"user_id": "another"}, [], "ingest_error", "the ids that it was sent"),
        ({"data": ["text"]}, [], "system_error", "/search should give"),
        ({}, ["system.health_route=/ready"], "ingest_error", "/ready gave HTTP 404"),
    ],
)
def test_a_reply_outside_the_contract_is_a_failure(memtrial, service, spoil, options, status, message):
    service.spoil = spoil
    result = memtrial("run", *service.system, *cat(), *options, "out=a")
    assert (result.status, metrics("a")["failures"], message in result.err) == (3, {status: 1}, True)


@pytest.mark.parametrize(("searches_everyone", "leaks"), [(False, 0), (True, 6)])
def test_probes_catch_a_service_that_searches_every_users_data(memtrial, service, searches_everyone, leaks):
    service.searches_everyone = searches_everyone
    probes = ["dataset=probes", f"dataset.path={ROOT}/examples/logs.jsonl", "dataset.users=2"]
    memtrial("run", *service.system, *probes, "out=a").ok()
    assert metrics("a")["leaks"]["values"]["isolation"] >= leaks
    assert bool(metrics("a")["leaks"]["by_category"]["isolation"]) == searches_everyone


@pytest.mark.parametrize(("fault", "status"), [(408, 0), (425, 0), (500, 0), (502, 0), (504, 0), (None, 0), (422, 3)])
def test_a_fault_that_may_pass_is_tried_again(memtrial, service, fault, status):
    service.busy, service.fault = 1, fault
    assert memtrial("run", *service.system, *cat(), "out=a").status == status
    assert len(service.added) == 1


@pytest.mark.parametrize(("habits", "sizes", "asked"), [(True, [2, 1, 1, 1], 100), (False, [5], 2)])
def test_it_splits_and_asks_as_the_leaderboard_does(memtrial, service, habits, sizes, asked):
    turns = [" ".join(["cat"] * words) for words in (999, 999, 1, 3000, 1)]  # and the speaker's name
    data = locomo_file(conversation(("Which cat?", "x"), turns=turns))
    memtrial("run", *service.system, *data, "system.top_k=2", f"system.as_leaderboard={habits}", "out=a").ok()
    assert ([len(messages) for *_, messages in service.added.values()], service.asked) == (sizes, [asked])
    assert read_lines("a/answers.jsonl")[0]["passages"] == 2


def test_further_turns_are_sent_once_and_only_a_person_is_the_user(memtrial, service):
    roles = ("system", "user", "assistant", "user")
    chat = [{"role": role, "content": f"Cat {n}.", "date": "2023-05-08"} for n, role in enumerate(roles)]
    rows = [{"context": chat, "question": "Cat?", "answer": "x", "after": n} for n in (1, 2, 4)]
    Path("own.json").write_text(json.dumps(rows))
    memtrial("run", *service.system, "dataset=file", "dataset.path=own.json", "out=a").ok()
    sent = [message["role"] for *_, messages in service.added.values() for message in messages]
    assert sent == ["assistant", "user", "assistant", "user"]
    assert len({user for user, *_ in service.added.values()}) == 1
