"""Tells what kind of file a user gave, from its first bytes."""

import re
from pathlib import Path
from typing import Literal

from memtrial.errors import UsageError

Kind = Literal["zip", "gzip", "parquet", "xls", "json", "text", "empty"]
_SIGNATURES: dict[bytes, Kind] = {b"PK\3\4": "zip", b"\x1f\x8b": "gzip", b"PAR1": "parquet", b"\xd0\xcf\x11\xe0": "xls"}
_JSON = re.compile(rb'\{\s*["}]|\[\s*(?:[{\[\]]|null\b|$)')  # and not a table's title, such as [draft]
LARGEST_FILE = 2**31


def refuse_if_too_large(path: Path) -> None:
    if path.stat().st_size > LARGEST_FILE:
        raise UsageError(f"{path} is larger than {LARGEST_FILE / 2**30:g} GiB, the limit. Split it.")


def kind_of(path: Path) -> Kind:
    """Return a file's kind. A workbook is a "zip", and JSON Lines is "json". A name counts only for faulty JSON."""
    with path.open("rb") as file:
        start = file.read(4096)
    if signed := [kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)]:
        return signed[0]
    if not (text := start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")) and len(start) < 4096:
        return "empty"
    return "json" if _JSON.match(text) or path.suffix.lower() in (".json", ".jsonl") else "text"
