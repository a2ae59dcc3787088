"""A memory service on loopback, for system=http."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Service(ThreadingHTTPServer):
    """A memory behind the three routes, which ignores top_k."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Routes)
        self.stores, self.requests, self.go_on = {}, [], threading.Event()
        self.go_on.set()
        self.url, self.broken = f"http://127.0.0.1:{self.server_port}", False  # a broken one finds nothing
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.go_on.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that was interrupted on purpose is no error."""


class Routes(BaseHTTPRequestHandler):
    def do_POST(self):
        body, stores, reply = json.loads(self.rfile.read(int(self.headers["content-length"]))), self.server.stores, {}
        self.server.requests.append((self.path, body, self.headers["authorization"]))
        if self.path == "/reset":
            stores.pop(body["namespace"], None)
        elif self.path == "/ingest":
            stores[body["namespace"]] = [turn["text"] for turn in body["turns"] if turn["text"] != "Unmemorable"]
            reply = {"stored": len(stores[body["namespace"]])}
            self.server.go_on.wait()
        else:
            reply = {"memories": [] if self.server.broken else stores.get(body["namespace"], [])[::-1]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass
