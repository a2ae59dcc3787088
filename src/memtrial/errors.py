"""Exit statuses, and the errors that reach a user as one message."""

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
