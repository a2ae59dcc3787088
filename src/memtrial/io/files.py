"""Hashes files, reads UTF-8 and UTF-16 text, and writes files whole or not at all."""

import codecs
import hashlib
import json
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import yaml

from memtrial.errors import UsageError

# Legal inside a JSON string, but many readers of JSON Lines would end the line there.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")
_YamlLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # ten times as fast, where PyYAML was built with it


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sha256_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open UTF-8 or UTF-16 text, with or without a BOM, with any line ends."""
    with path.open("rb") as file:
        wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    try:
        with path.open(encoding="utf-16" if wide else "utf-8-sig") as text:
            yield text
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def read_text(path: Path) -> str:
    with open_text(path) as text:
        return text.read()


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(read_text(path), _YamlLoader)
    except yaml.YAMLError as error:
        raise UsageError(f"{path} is not valid YAML: {error}") from None


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Give a private temporary folder. Those that a killed command left behind are removed first."""
    from filelock import FileLock

    def remove(folder: Path) -> None:
        for path in folder.parent.glob(f"{folder.name}*/"):  # a server that runs as another user has one beside it
            shutil.rmtree(path, ignore_errors=True)
        Path(f"{folder}.lock").unlink(missing_ok=True)

    # A folder is made only once its lock is held, and the system frees the lock of a process that has died.
    for lock in (temporary := Path(tempfile.gettempdir())).glob("memtrial-*.lock"):
        if lock.with_suffix("").is_dir():
            with suppress(OSError), FileLock(lock, timeout=0, mode=0o600):
                remove(lock.with_suffix(""))
    folder = temporary / f"memtrial-{secrets.token_hex(6)}"
    with FileLock(f"{folder}.lock", mode=0o600, thread_local=False):
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            remove(folder)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, and take its place only once the whole file is on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def copy_all_or_none(sources: list[Path], folder: Path) -> None:
    """Copy files into a folder. They replace those there, in order, only once every copy is on disk."""
    with ExitStack() as drafts:
        for source in reversed(sources):
            draft = drafts.enter_context(replacing(folder / source.name))
            with source.open("rb") as file:
                shutil.copyfileobj(file, draft)
            draft.flush()
            os.fsync(draft.fileno())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def yaml_text(value: Any) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=1000)


def json_line(value: Any) -> bytes:
    line = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return _LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", line).encode() + b"\n"


def write_json_lines(path: Path, values: Iterable[Any]) -> None:
    with replacing(path) as file:
        file.writelines(map(json_line, values))
