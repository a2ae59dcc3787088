"""Exit statuses, and the errors that reach a user as one message."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

DONE, MISMATCH, BAD_INPUT, INCOMPLETE = 0, 1, 2, 3


class MemtrialError(Exception):
    """A problem whose message names the cause and the fix."""

    status: int


class UsageError(MemtrialError):
    """Bad usage or input, found before anything was spent."""

    status = BAD_INPUT


class IncompleteError(MemtrialError):
    """Work that stopped early, and that the same command resumes."""

    status = INCOMPLETE


def describe(error: "ValidationError", prefix: str = "") -> str:
    """Return pydantic's first complaint, as `key: reason`."""
    problem = error.errors()[0]
    key = ".".join(str(step) for step in (prefix, *problem["loc"]) if step != "")
    reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if problem["type"] == "missing":
        reason = "is missing"
    elif problem["type"] == "extra_forbidden":
        reason = "is not an option here"
    elif not isinstance(problem["input"], dict | list):
        reason += f", not {problem['input']!r:.60}"
    return f"{key}: {reason}" if key else reason
