"""A run's recorded settings by dotted keys, as overrides name them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memtrial.io.secret_options import is_secret_setting, without_secrets

PARTS = ("dataset", "system", "model", "prompt", "judge")
# These say where a run came from, or repeat its name.
_NOT_SETTINGS = ("memtrial_format", "imported", "published", "stated_tokens", "model.id", "judge.id")
# The arguments of a user's code are recorded under `options`, and given without it.
_OPTIONS = re.compile(r"^(system|dataset|model|judge)\.options\.")


def flat_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return config.yaml by dotted keys. A part's name is under its group, as `system` is."""
    flat = {}
    for key, value in leaves(settings):
        group, _, option = key.partition(".")
        if group not in _NOT_SETTINGS and key not in _NOT_SETTINGS and not is_secret_setting(key, value):
            flat[group if option == "name" and group in PARTS else _OPTIONS.sub(r"\1.", key)] = without_secrets(value)
    return flat


def varying(runs: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the keys whose values differ among flat settings. A hash or a class counts only if nothing else does."""
    keys = [key for key in dict.fromkeys(key for run in runs for key in run) if _count(runs, [key]) > 1]
    plain = [key for key in keys if not is_identifier(key)]
    for key in keys:
        alike = [other for other in plain if other.partition(".")[0] == key.partition(".")[0]]
        if _count(runs, [*alike, key]) > _count(runs, alike):
            plain.append(key)
    return [key for key in keys if key in plain]


def telling_apart(runs: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return just enough keys to tell flat settings apart, with the names of parts before their options."""
    chosen: list[str] = []
    for key in sorted(varying(runs), key=lambda key: "." in key):
        if _count(runs, [*chosen, key]) > _count(runs, chosen):
            chosen.append(key)
    return chosen


def is_identifier(key: str) -> bool:
    return key.endswith(("sha256", "_target_"))


def shown(key: str, value: Any) -> str:
    """Write a setting's value for a label."""
    return "not set" if value is None else str(value)[:8] if key.endswith("sha256") else str(value)


def _count(runs: Sequence[Mapping[str, Any]], keys: Sequence[str]) -> int:
    return len({repr([run.get(key) for key in keys]) for run in runs})


def leaves(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the values of nested mappings, each with its dotted key."""
    for key, value in section.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
