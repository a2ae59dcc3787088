"""An OpenAI-compatible server on loopback, whose replies a test scripts. It also speaks Messages and Responses."""

import json
import re
import threading
import time
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from other_formats import rewritten

DROP = "drop the connection"


@dataclass
class Raw:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    number: int
    body: dict
    headers: dict
    time: float
    route: str = "completions"  # or embeddings, messages or responses

    @property
    def embedding(self):
        return self.route == "embeddings"

    @property
    def messages(self):
        given = self.body.get("messages") or self.body["input"]
        system = [{"role": "system", "content": self.body["system"]}] if "system" in self.body else []
        return system + ([{"role": "user", "content": given}] if isinstance(given, str) else given)

    @property
    def text(self):
        return json.dumps(self.body.get("messages") or self.body["input"], ensure_ascii=False)

    @property
    def prompt(self):
        content = self.messages[-1].get("content", self.messages[-1].get("output"))
        return (
            "".join(part.get("text") or str(part.get("content")) for part in content)
            if isinstance(content, list)
            else content
        )

    @property
    def judging(self):
        return not self.embedding and self.messages[0].get("role") == "system"

    @property
    def question(self):
        return self.prompt.rpartition("Question: ")[2].partition("\n")[0]


def error(status, code, message="No.", **headers):
    return Raw(
        status, {"error": {"code": code, "message": message}}, {k.replace("_", "-"): v for k, v in headers.items()}
    )


def completion(call, content, finish_reason="stop", **changes):
    tokens = sum(len(str(message.get("content"))) for message in call.messages) // 4
    body = {
        "model": call.body["model"],
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": content}}],
        "usage": {"prompt_tokens": tokens, "completion_tokens": 5, "total_tokens": tokens + 5},
    }
    return Raw(200, body | changes)


def tool_call(call, name, *arguments):
    reply = completion(call, None, "tool_calls")
    reply.body["choices"][0]["message"]["tool_calls"] = [
        {
            "id": f"call_{call.number}_{n}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(given)},
        }
        for n, given in enumerate(arguments)
    ]
    return reply


def events(*chunks):
    """A stream. Text is a piece of the answer, and anything else is an event as it stands."""
    bodies = [
        {"model": "real", "choices": [{"index": 0, "delta": {"content": c}}]} if isinstance(c, str) else c
        for c in chunks
    ]
    lines = "".join(f"data: {'[DONE]' if body is None else json.dumps(body)}\n\n" for body in bodies)
    return Raw(200, f": comment\n\n{lines}".encode(), {"content-type": "text/event-stream"})


def embeddings(call):
    """Counts of words, always as numbers."""
    texts = call.body["input"] if isinstance(call.body["input"], list) else [call.body["input"]]
    data = [{"index": n, "embedding": [0.0] * 256} for n in range(len(texts))]
    for item, text in zip(data, texts, strict=True):
        for word in set(re.findall(r"\w{3,}", text.lower())) or ["-"]:
            item["embedding"][zlib.crc32(word.encode()) % 256] += 1
    return Raw(200, {"model": call.body["model"], "data": data, "usage": {"prompt_tokens": 10, "total_tokens": 10}})


def current_model(call):
    """Refuses what OpenAI's models refuse from gpt-5.6 on, and spends 300 tokens on reasoning unless told not to."""
    body, reasons = call.body, call.body.get("reasoning_effort") != "none"
    for name in () if call.embedding else ("max_tokens", "temperature", "tools") if reasons else ("max_tokens",):
        if name in body:
            return error(400, "unsupported_parameter", f"Unsupported parameter: '{name}' is not supported.")
    return completion(call, "", "length") if reasons and body.get("max_completion_tokens", 999) <= 300 else None


def normally(call):
    """Repeats the question as its answer, and passes any answer but those that start "When" or "Not mentioned"."""
    if call.judging:
        return json.dumps({"label": "WRONG" if re.search("Said: (When|Not mentioned)", call.prompt) else "CORRECT"})
    return call.question


class StandIn(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = lambda call: None  # None leaves the call to `normally`
        self.models = None  # what /models lists; None is a server without that route
        self.calls = []
        self.served = Counter()
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def answers(self):
        return [call for call in self.calls if not call.judging]

    @property
    def verdicts(self):
        return [call for call in self.calls if call.judging]

    def reset(self):
        self.script = lambda call: None
        self.calls = []

    def respond(self, body, headers, route="completions"):
        with self.lock:
            self.calls.append(call := Call(len(self.calls), body, headers, time.monotonic(), route))
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        reply = self.script(call)
        with self.lock:
            self.in_flight -= 1
            if reply is None and call.embedding:
                reply = embeddings(call)
            elif reply is None:
                self.served[call.prompt] += 1
                reply = normally(call)
        reply = completion(call, reply) if isinstance(reply, str) and reply is not DROP else reply
        if (
            route in ("messages", "responses")
            and isinstance(getattr(reply, "body", None), dict)
            and "choices" in reply.body
        ):
            body, kind = rewritten(call, reply.body)
            return Raw(200, body, {"content-type": kind})
        return reply

    def handle_error(self, request, client_address):
        """A client that was killed on purpose is no error."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.respond(body, headers, self.path.rpartition("/")[2])
        if reply is DROP:
            self.close_connection = True
        else:
            self.send(reply)

    def do_GET(self):
        self.send(Raw(200, {"data": self.server.models}) if self.server.models else error(404, "not_found"))

    def do_CONNECT(self):
        self.send(error(407, "proxy_login"))

    def send(self, reply):
        payload = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {"content-type": "application/json", **reply.headers}.items():
                self.send_header(name, value)
            self.send_header("content-length", len(payload))
            self.end_headers()
            self.wfile.write(payload)

    def log_message(self, *_):
        pass
