"""What is known about each model: conf/llm/models.yaml."""

import re
from datetime import date
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal

from memtrial.errors import UsageError
from memtrial.io.files import read_yaml
from memtrial.io.paths import BUNDLED_CONF, STUDY_CONF
from memtrial.parts import Count, Options, build_options

IGNORED = "ignored"  # recorded in place of the value of a field that was sent to no effect
_FILE = "llm/models.yaml"
_VERSION = re.compile(r"([a-z]+-v?)([12]?\d)(?:\.(\d+))?(?:[-+]|$)")  # not Azure's gpt-35-turbo
_SNAPSHOT = re.compile(r"(-\d{4}-\d\d-\d\d|-\d{4}|-\d{8}|:latest|@main)$")


class ModelFacts(Options):
    """One entry. The defaults describe a model that is not listed."""

    refuses: tuple[str, ...] = ()
    ignores: tuple[str, ...] = ()
    reasoning: Literal["optional", "always"] | None = None
    thinks: bool = False
    longest_output: Count | None = None
    caching: Literal["automatic", "breakpoints"] = "automatic"
    shortest_prefix: Count = 1024
    shutdown: date | None = None
    successor: str | None = None


def model_facts(model: str) -> ModelFacts:
    """Return the entry of a model, from the study's file or else the bundled one; or else that of its family."""
    entries = _read(BUNDLED_CONF / _FILE) | _read((STUDY_CONF / _FILE).absolute())
    names = (model.lower(), model.lower().rpartition("/")[2], family(model))
    if listed := next((entries[name] for name in names if name in entries), None):
        return listed
    return next((facts for name, facts in reversed(entries.items()) if _covers(name, names[1])), ModelFacts())


def _covers(entry: str, model: str) -> bool:
    """Return whether an entry such as claude-* or gpt-5.6+ is about a model."""
    first, own = _VERSION.fullmatch(entry), _VERSION.match(model)
    if entry.endswith("+") and first and own:
        return first[1] == own[1] and (int(own[2]), int(own[3] or 0)) >= (int(first[2]), int(first[3] or 0))
    return fnmatchcase(model, entry)


def family(model: str) -> str:
    """Return a model's name without its vendor and snapshot."""
    return _SNAPSHOT.sub("", model.lower().rpartition("/")[2])


@cache
def _read(path: Path) -> dict[str, ModelFacts]:
    entries = (read_yaml(path) if path.is_file() else None) or {}
    if not isinstance(entries, dict):
        raise UsageError(f"{path} should map each model's name to its facts, as in my-model: {{longest_output: 4096}}.")
    return {str(name).lower(): build_options(ModelFacts, facts, f"{path}: {name}") for name, facts in entries.items()}
