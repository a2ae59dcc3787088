"""Errors in a shape that both OpenAI's and Anthropic's clients read."""

import json
import math
from typing import Any

from aiohttp import web

from memtrial.llm.faults import CallError

# The router has done the retrying, and a client's own retries would multiply it.
_FINAL = {"x-should-retry": "false"}
_OWN_STATUSES = {"not_asked": 402, "bad_key": 401, "timeout": 504, "too_long": 400}


class Refusal(Exception):
    """A request that goes no further than the router."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def response(self) -> web.Response:
        return web.json_response(error_body(self.code, str(self)), status=self.status, headers=_FINAL)


def error_body(code: str, message: str) -> dict[str, Any]:
    return {"type": "error", "error": {"message": message, "type": "router_error", "param": None, "code": code}}


def passed_on(error: CallError) -> web.Response:
    """Return the response to a failed call, with the upstream's own status and body if it gave them."""
    status, body = _OWN_STATUSES.get(error.status, 502), json.dumps(error_body(error.status, str(error))).encode()
    if error.complaint and error.complaint.status >= 400:
        status, body = error.complaint.status, error.complaint.body.encode()
    wait = {"retry-after": str(math.ceil(error.wait))} if error.wait else {}
    kind = "application/json" if body.lstrip().startswith(b"{") else "text/plain"
    return web.Response(status=status, body=body, content_type=kind, headers=_FINAL | wait)
