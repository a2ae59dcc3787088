"""The rows of a JSON list or a JSON Lines file, one in memory at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import ijson

from memtrial.errors import UsageError
from memtrial.files import open_text


class _AsUtf8:
    def __init__(self, text: IO[str]) -> None:
        self._text = text

    def read(self, size: int) -> bytes:
        return self._text.read(size).encode()


def json_rows(path: Path) -> Iterator[Any]:
    """Numbers with a point arrive as Decimal, so that 1.10 can stay as typed."""
    rows = 0
    with open_text(path) as text:
        while (first := text.read(1)).isspace():
            pass
        if not first:
            raise UsageError(f"{path} is empty.")
        text.seek(0)
        try:
            for row in ijson.items(_AsUtf8(text), "item" if first == "[" else "", multiple_values=True):
                rows += 1
                yield row
        except ijson.JSONError as error:
            said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            reason = " ".join(said.replace("(right here) ------^", "").split())
            raise UsageError(f"{path}, row {rows + 1}: not valid JSON ({reason}).") from None
