"""From KEY=VALUE as people type it to Hydra's grammar."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from memtrial.config.build import GROUPS
from memtrial.errors import UsageError
from memtrial.results.settings import leaves

_TEXT_OPTIONS = frozenset(
    ("out", "race", "path", "file", "name", "base_url", "embeddings_url", "sheet", "requirements", "python")
)
_KEY = re.compile(r"(\+{0,2}|~)[A-Za-z_][\w.@/-]*")
_JUDGE_PROVIDER = "+provider@judge.provider"
CHOICES = (*GROUPS, "experiment")
# Options that can be set though no YAML file need list them.
_UNLISTED = re.compile(
    r"dataset\.(name|ids|part|part_seed)|system\.(name|workers|concurrency|requirements|python)"
    r"|metrics\.\w+|\w[\w.]*\.(extra_body|headers|env)\..*"
)
_HYDRA_FOLDERS = ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir")


def from_arguments(arguments: list[str], sweep: bool) -> list[str]:
    overrides = []
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not _KEY.fullmatch(key) or not (equals or key.startswith("~")):
            raise UsageError(f"Expected KEY=VALUE, such as system=bm25, but got {argument!r}.")
        overrides.append(f"{key}={_value(key, value, sweep)}" if equals else key)
    return _with_groups(overrides)


def from_mapping(entry: Mapping[str, Any], sweep: bool = False) -> list[str]:
    """Return the overrides of an entry of params.yaml. In a sweep's entry, each list is swept."""
    overrides = []
    for key, value in settings_of(entry).items():
        values = value if sweep and isinstance(value, list) else [value]
        if not values:
            raise UsageError(f"`{key}` is an empty list, which leaves no job to run.")
        if key in CHOICES and not all(isinstance(each, str) for each in values):
            raise UsageError(f"`{key}` must be the name of a config, not {value!r}. To try several, use `sweeps`.")
        # A user's class has options that no config lists.
        adding = "++" if "." in key and entry.get(key.partition(".")[0]) in ("custom", ["custom"]) else ""
        written = ",".join(map(literal, values))
        overrides.append(f"{adding}{key}=choice({written})" if values is value else f"{adding}{key}={written}")
    return _with_groups(overrides)


def settings_of(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Return an entry of params.yaml by dotted keys. The groups' own options are under its `set`."""
    if not isinstance(options := entry.get("set"), dict | None):
        raise UsageError("`set` must be a mapping, such as set: {system: {top_k: 3}}.")
    for key in CHOICES:
        if isinstance(value := entry.get(key), dict):
            raise UsageError(
                f"`{key}` must be the name of a config, not {value!r}. "
                f"Its options go under `set`, as in set: {{{key}: {{OPTION: VALUE}}}}."
            )
    return dict(leaves({key: value for key, value in entry.items() if key != "set"})) | dict(leaves(options or {}))


def _with_groups(overrides: list[str]) -> list[str]:
    """Let `judge.provider=NAME` choose from conf/provider, as `provider=NAME` does."""
    result = []
    for override in overrides:
        key, equals, value = override.partition("=")
        key = {"judge.provider": _JUDGE_PROVIDER, "+experiment": "experiment"}.get(key, key)
        if key.lstrip("+") in _HYDRA_FOLDERS:
            raise UsageError(f"memtrial names the folders, so {key} would be ignored. Use out=DIR.")
        if _UNLISTED.fullmatch(key.lstrip("+")):
            key = f"++{key.lstrip('+')}"
        result.append(key + equals + value)
    chosen = any(override.startswith(_JUDGE_PROVIDER) for override in result)
    if not chosen and any(override.startswith("judge.provider.") for override in result):
        result.append(f"{_JUDGE_PROVIDER}=openai")
    return result


def _value(key: str, value: str, sweep: bool) -> str:
    if key.lstrip("+~").startswith("hydra"):
        return value
    if key.lstrip("+") == "dataset.ids" and value != "null" and not re.search("['\"]", value):
        # An id is text, even one such as 007 or 1e043500.
        lists = re.findall(r"\[(.*?)\](?:,|$)", value) or [value]
        return ",".join(literal([id.strip() for id in ids.split(",") if id.strip()]) for ids in lists)
    if key.lstrip("+") == "system.command" and not re.search("['\"]", value) and value != "null":
        # Each word is text, even one such as {store}, --port=1 or 1.10.
        lists = re.findall(r"\[(.*?)\](?:,|$)", value) or [value]
        return ",".join(literal([word.strip() for word in words.split(",")]) for words in lists)
    is_text = (
        key == "judge.model"
        or ".headers." in key
        or ".env." in key
        or key.startswith("dataset.columns.")
        or key.lstrip("+").rpartition(".")[2] in _TEXT_OPTIONS
    )
    hydra_quoted = value[:1] in ("'", '"') and value[-1] == value[0]
    if "${" not in value and (not is_text or hydra_quoted or value == "null") and _parses(value):
        return value
    several = sweep and key != "out" and not (len(value) < 256 and Path(value).exists())
    return ",".join(map(literal, value.split(",") if several else [value]))


def _parses(value: str) -> bool:
    try:
        OverridesParser.create().parse_override(f"key={value}")
    except HydraException:
        return False
    return True


def literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(literal, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{literal(each)}' for key, each in value.items())}}}"
    if value is None or isinstance(value, int | float):
        return "null" if value is None else repr(value)
    # OmegaConf reads `\${` as a plain `${`, and halves the backslashes before it.
    text = re.sub(r"(\\*)\$\{", r"\1\1\\${", str(value))
    return QuotedString(text, Quote.single).with_quotes()
