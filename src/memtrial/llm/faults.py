"""What a provider's errors mean: try again, give up on the question, or stop the run."""

import email.utils
import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from memtrial.llm.endpoint import Endpoint

_TOO_LONG = re.compile(
    r"context.length|context.window|context.size|too long|too large|maximum context|reduce the length"
    r"|exceeds the maximum number of tokens",
    re.I,
)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|model_decommissioned|DeploymentNotFound|not a valid model|(unknown|invalid|no such) model"
    r"|model\b.{0,100}\b(not found|not exist|(been|is|was) (deprecated|retired|shut down|decommissioned))",
    re.I,
)
_FILTERED = re.compile(r"content.filter|content.policy|invalid_prompt|flagged|moderation", re.I)
_LOST_STATE = re.compile(r"previous.response|item with id", re.I)
_NO_CREDIT = re.compile(r"insufficient.(quota|balance|credit|funds)|credit balance|billing.hard.limit", re.I)
_BAD_KEY = re.compile(r"(invalid|incorrect|valid).(x-)?api.?key|api.?key.(is )?(not valid|invalid|expired)", re.I)
REFUSAL = re.compile(
    r"unsupported|not support|unrecognized|unknown|unexpected|not permitted|not allowed|deprecated"
    r"|must be one of|(can|may) only be",
    re.I,
)
_NO_FLEX_CAPACITY = 498  # Groq's status
_PROXY_LOGIN = "the proxy wants a login; put it in HTTPS_PROXY or HTTP_PROXY, as http://USER:PASSWORD@HOST:PORT"


class Remedy(Enum):
    RETRY = auto()
    SLOW_DOWN = auto()
    SKIP = auto()
    STOP = auto()


class CallError(Exception):
    """A failed call. `status` goes into result files; the message, which varies, does not."""

    def __init__(
        self, remedy: Remedy, status: str, message: str, *, wait: float = 0, maybe_billed: bool = False
    ) -> None:
        super().__init__(message)
        self.remedy, self.status, self.wait = remedy, status, wait
        self.dollars: float | None = None if maybe_billed else 0
        self.complaint: Complaint | None = None


@dataclass(frozen=True)
class Complaint:
    """An error response, in whichever shape its provider sends."""

    status: int  # as meant, since OpenRouter may send an error with status 200
    body: str
    message: str
    clues: str  # the message with its codes; never the whole body, which may quote the model's own words
    wait: float

    @classmethod
    def read(cls, status: int, body: str, headers: Mapping[str, str]) -> Self:
        error = _error_fields(body)
        # OpenRouter says "Provider returned error", and quotes its backend.
        metadata = error.get("metadata")
        levels = [
            error,
            *([_error_fields(metadata["raw"])] if isinstance(metadata, dict) and "raw" in metadata else []),
        ]
        said = ": ".join(str(level.get("message") or level.get("detail") or level) for level in levels)
        said = " ".join(said.split())[:400]
        codes = " ".join(str(level[key]) for level in levels for key in ("code", "type", "param") if level.get(key))
        if status == 200:
            status = int(error["code"]) if re.fullmatch("[45][0-9][0-9]", str(error.get("code"))) else 502
        return cls(status, body, said, f"{codes} {said}", retry_after(headers))


def _error_fields(body: Any) -> dict[str, Any]:
    try:
        found = json.loads(body) if isinstance(body, str) else body
        found = found[0] if isinstance(found, list) else found  # as Gemini sends it
        choices = found.get("choices") or ()
        found = found.get("error") or next((choice["error"] for choice in choices if choice.get("error")), found)
    except (ValueError, TypeError, AttributeError, IndexError):
        found = body
    return found if isinstance(found, dict) else {"message": found}


def classify(complaint: Complaint, endpoint: "Endpoint") -> CallError:
    """Return the error for a complaint, with its cause and the setting that fixes it."""
    remedy, status, cause = _diagnose(complaint, endpoint)
    message = f"HTTP {complaint.status}: {complaint.message}"
    wait = complaint.wait if remedy in (Remedy.RETRY, Remedy.SLOW_DOWN) else 0
    error = CallError(remedy, status, f"{cause} ({message})" if cause else message, wait=wait)
    error.complaint = complaint
    return error


def _diagnose(complaint: Complaint, endpoint: "Endpoint") -> tuple[Remedy, str, str]:
    status, clues = complaint.status, complaint.clues
    if status == 402 and complaint.wait:  # OpenRouter's limit on the credit that calls in flight may hold
        return Remedy.SLOW_DOWN, "rate_limited", ""
    if status == 402 or _NO_CREDIT.search(clues):
        return Remedy.STOP, "no_credit", "the account has no credit left; add some"
    if status in (400, 403) and _FILTERED.search(clues):
        return Remedy.SKIP, "filtered", ""
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(clues)):
        return Remedy.STOP, "bad_key", f"the provider refused the key; {endpoint.provider.key_origin()}"
    if status == 407:
        return Remedy.STOP, "unreachable", _PROXY_LOGIN
    if status in (429, _NO_FLEX_CAPACITY) and "request too large" not in clues.lower():
        flex = "the flex tier may have no capacity for now; try later, or without provider.service_tier=flex"
        return Remedy.SLOW_DOWN, "rate_limited", flex if endpoint.tier == "flex" else ""
    if status == 501:
        return Remedy.STOP, "unknown_model", f"the server has no {endpoint.route}; check {endpoint.address_setting}"
    if status in (408, 409) or status >= 500:
        return Remedy.RETRY, "provider_error", ""
    if REFUSAL.search(clues) and (setting := endpoint.setting_named_in(clues)):
        return Remedy.STOP, "bad_parameter", f"the model refuses a parameter; change {setting}, or set it to null"
    if _LOST_STATE.search(clues):
        return Remedy.SKIP, "rejected", ""
    if _UNKNOWN_MODEL.search(clues) or status == 410:
        return (
            Remedy.STOP,
            "unknown_model",
            f"the provider does not know the model {endpoint.model}{endpoint.succession}",
        )
    if status in (404, 405) or status < 400:
        cause = f"no such model or route; check the model's name and {endpoint.address_setting}"
        return Remedy.STOP, "unknown_model", cause + endpoint.succession
    return Remedy.SKIP, "too_long" if status == 413 or _TOO_LONG.search(clues) else "rejected", ""


def timed_out(seconds: float) -> CallError:
    message = f"no reply in {seconds:.0f} s (provider.timeout sets the wait)"
    return CallError(Remedy.RETRY, "timeout", message, maybe_billed=True)


def abandoned() -> CallError:
    return CallError(Remedy.SKIP, "timeout", "the client gave up before the reply came")


def not_understood() -> CallError:
    message = "the response is not in the route's format; is provider.base_url right?"
    return CallError(Remedy.RETRY, "provider_error", message, maybe_billed=True)


def broken_connection(error: BaseException, address: str) -> CallError:
    """Return the error for a call that got no response. Only a fault that may pass is tried again."""
    import aiohttp

    where = f"{address} ({type(error).__name__})"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = f"the certificate of {address} is not trusted ({error.certificate_error})"
        return CallError(Remedy.STOP, "unreachable", f"{cause}; set SSL_CERT_FILE to a file that has its issuer")
    if isinstance(error, aiohttp.ClientSSLError):
        return CallError(Remedy.STOP, "unreachable", f"no TLS at {where}; should provider.base_url start with http://?")
    if isinstance(error, aiohttp.ClientHttpProxyError) and error.status < 500:
        refusal = f"the proxy refuses {address}; check HTTPS_PROXY and NO_PROXY"
        return CallError(
            Remedy.STOP, "unreachable", f"{_PROXY_LOGIN if error.status == 407 else refusal} (HTTP {error.status})"
        )
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | aiohttp.ClientHttpProxyError):
        return CallError(Remedy.RETRY, "unreachable", f"cannot connect to {where}")
    return CallError(Remedy.RETRY, "dropped", f"lost the connection to {where}", maybe_billed=True)


def context_that_fits(complaint: str, prompt_tokens: int, context_tokens: int, reply_tokens: int) -> int:
    """Return a value of context.max_tokens for a prompt that was too long. The counts are memtrial's estimates."""
    text = re.sub(r"(?<=\d),(?=\d{3})", "", complaint)
    stated = re.search(
        r"(?:context (?:length|size|window)|limit|allowed)(?: is| of)?[ :(]*(\d{3,})|(\d{3,}) maximum", text, re.I
    )
    if not stated:
        return max(context_tokens // 2, 1)
    window = int(stated[1] or stated[2])
    counted = max(map(int, re.findall(r"\b\d{3,8}\b", text)), default=0)
    # The server's tokenizer may need more tokens than the estimate, and other prompts more than this one.
    ratio = 1.1 * (max(counted / max(prompt_tokens, 1), 1) if counted > window else 1.4)
    fits = int((window - reply_tokens) / ratio) - (prompt_tokens - context_tokens)
    return max(min(fits, context_tokens * 9 // 10), 1)


def retry_after(headers: Mapping[str, str]) -> float:
    """Return the seconds that the provider asked for, in any of its three spellings; 0 if it did not."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers[name]) * unit
        except (KeyError, ValueError):
            continue
        if math.isfinite(seconds):
            return max(seconds, 0)
    try:
        return max(email.utils.parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    except (KeyError, ValueError):
        return 0
