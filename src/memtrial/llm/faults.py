"""What a provider's errors mean: try again, give up on the question, or stop the run."""

import email.utils
import json
import math
import re
import time
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

_TOO_LONG = re.compile(
    r"context.length|context.window|context.size|too long|too large|maximum context|reduce the length", re.I
)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|model_decommissioned|not a valid model|(unknown|invalid|no such) model"
    r"|model\b.{0,100}\b(not found|does not exist)",
    re.I,
)
_FILTERED = re.compile(r"content.filter|content.policy|invalid_prompt|flagged|moderation", re.I)
REFUSAL = re.compile(r"unsupported|not support|unrecognized|unknown|not permitted|not allowed", re.I)
OTHER_SPELLING = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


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
        self.response: tuple[int, bytes] | None = None  # the provider's status and body, for a router to pass on


def timed_out(seconds: float) -> CallError:
    message = f"no reply in {seconds:.0f} s (provider.timeout sets the wait)"
    return CallError(Remedy.RETRY, "timeout", message, maybe_billed=True)


def broken_connection(error: BaseException, address: str) -> CallError:
    import aiohttp

    while error.__cause__ and not isinstance(error, aiohttp.ClientError):
        error = error.__cause__
    where = f"{address} ({type(error).__name__})"
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        return CallError(Remedy.RETRY, "unreachable", f"cannot connect to {where}")
    return CallError(Remedy.RETRY, "dropped", f"lost the connection to {where}", maybe_billed=True)


def without_key(text: str, key: str | None) -> str:
    """Providers quote a bad key back, as it is or inside JSON. A very short one is no secret."""
    return text.replace(json.dumps(key)[1:-1], "[key]").replace(key, "[key]") if key and len(key) >= 6 else text


def classify(
    http_status: int, error: Any, headers: Mapping[str, str], parameters: Mapping[str, Any], group: str
) -> CallError:
    """Read an error body, which OpenRouter may also send with status 200."""
    fields = error if isinstance(error, dict) else {"message": error}
    http_status = meant_status(http_status, error)
    said = " ".join(str(fields.get("message") or fields.get("detail") or error).split())[:300]
    clues = f"{fields.get('code')} {fields.get('type')} {said}"
    message = f"HTTP {http_status}: {said}"

    def stop(status: str, cause: str) -> CallError:
        return CallError(Remedy.STOP, status, f"{cause} ({message})")

    if http_status == 402 or "insufficient_quota" in clues:
        return stop("no_credit", "the account has no credit left; add some")
    if http_status in (400, 403) and _FILTERED.search(clues):
        return CallError(Remedy.SKIP, "filtered", message)
    if http_status in (401, 403):
        return stop("bad_key", "the provider refused the key; check it")
    if http_status == 429 and "request too large" not in said.lower():
        return CallError(Remedy.SLOW_DOWN, "rate_limited", message, wait=retry_after(headers))
    if http_status in (408, 409) or http_status >= 500:
        return CallError(Remedy.RETRY, "provider_error", message, wait=retry_after(headers))
    if REFUSAL.search(clues) and (fix := _parameter_fix(f"{fields.get('param')} {said}", parameters, group)):
        return stop("bad_parameter", f"the model refuses a parameter; add {fix}")
    if _UNKNOWN_MODEL.search(clues):
        return stop("unknown_model", f"the provider does not know the model {parameters['model']}")
    if http_status in (404, 405) or http_status < 400:
        return stop("unknown_model", "no such model or route; check the model's name and provider.base_url")
    if http_status == 413 or _TOO_LONG.search(clues):
        return CallError(Remedy.SKIP, "too_long", f"{message} (context.max_tokens=N cuts contexts to fit)")
    return CallError(Remedy.SKIP, "rejected", message)


def meant_status(http_status: int, error: Any) -> int:
    if http_status != 200:
        return http_status
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return int(code) if re.fullmatch("[45][0-9][0-9]", code) else 502


def _parameter_fix(said: str, parameters: Mapping[str, Any], group: str) -> str | None:
    for name, other in OTHER_SPELLING.items():
        if name in parameters and name in said:
            return f"{group}.{name}=null {group}.{other}={parameters[name]}"
    return f"{group}.temperature=null" if "temperature" in parameters and "temperature" in said else None


def retry_after(headers: Mapping[str, str]) -> float:
    """Seconds that the provider asked for, in any of its three spellings; 0 if it did not."""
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
