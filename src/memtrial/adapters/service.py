"""Calls a memory service that speaks JSON over HTTP."""

import http.client
import json
import time
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from typing import Any

from memtrial.adapters.servers import HOST

_PASSING = (408, 425, 429, 500, 502, 503, 504)
_LONGEST_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Service:
    url: str
    key: str | None = field(default=None, repr=False)  # sent as a bearer token
    attempts: int = 1  # while its faults may pass; more than one only if a repeated request is harmless

    def call(self, method: str, route: str, body: object = None) -> dict[str, Any]:
        """Return the reply's JSON object, or an empty one. Any status but 2xx raises OSError."""
        reply = json.loads(self.send(method, route, body) or "{}")
        return reply if isinstance(reply, dict) else {}

    def send(self, method: str, route: str, body: object = None) -> bytes:
        data = None if body is None else json.dumps(body).encode()
        headers = {"content-type": "application/json"}
        request = urllib.request.Request(self.url.rstrip("/") + route, data, headers, method=method)
        if self.key:
            request.add_unredirected_header("authorization", f"Bearer {self.key}")
        proxies: dict[str, str] | None = {} if request.host.partition(":")[0] == HOST else None
        opener = urllib.request.build_opener(urllib.request.ProxyHandler(proxies))
        attempt = 0
        while True:
            attempt, asked = attempt + 1, ""
            try:
                with opener.open(request) as response:
                    return bytes(response.read())
            except urllib.error.HTTPError as error:
                if error.code not in _PASSING or attempt == self.attempts:
                    said = error.read().decode(errors="replace")
                    said = said.replace(self.key, "[key]") if self.key else said
                    raise OSError(f"{route} gave HTTP {error.code}: {said[:200]}") from None
                asked = error.headers.get("retry-after", "")
            except (OSError, http.client.HTTPException):
                if attempt == self.attempts:
                    raise
            time.sleep(min(int(asked) if asked.isdecimal() else 2 ** (attempt - 1), _LONGEST_WAIT_SECONDS))


def embedding_size(base_url: str, model: str, **options: int) -> int:
    """Return the length of an embedder's vectors, by embedding one word."""
    reply = Service(base_url).call("POST", "/embeddings", {"model": model, "input": ["size"], **options})
    return len(reply["data"][0]["embedding"])
