"""Keeps an upgrade from changing the judge or the extractor of a study's committed runs."""

import re
from collections.abc import Iterator
from pathlib import Path

from memtrial.config.overrides import from_mapping
from memtrial.config.run import Run
from memtrial.errors import UsageError
from memtrial.io.files import read_text, read_yaml
from memtrial.io.paths import BUNDLED_CONF, STUDY_CONF
from memtrial.project.files import PARAMS, RUNS, SWEEPS
from memtrial.project.params import Params

_DEFAULT = "llm/default.yaml"
# The defaults up to version 0.1.0, as CHANGELOG.md lists them.
_OLD = {"judge": ("gpt-4o-2024-08-06", "gpt-4o-mini", "gpt-4.1-mini", "gpt-4o"), "system": ("gpt-4o-mini",)}
_IN_METHODS = {
    "judge": r"by the (\S+) judge[^(]*\(([^,]+), \d+ verdict",
    "system": r"(\w+)(?: \[[^]]*\])? \([^()]*\bmodel = ([\w.-]+)",
}


def require_same_models(params: Params) -> None:
    """Raise UsageError for each entry that names no model, and whose results were made with an old default."""
    if (STUDY_CONF / _DEFAULT).is_file():  # the study has chosen for all its entries
        return
    changes: list[str] = []
    for name in params.runs:
        if used := _used(RUNS.glob(f"{name}/config.yaml")):
            overrides = from_mapping(params.runs[name])
            changes += _choices(f"run {name}", used, params.run(name), overrides)
    for name in params.sweeps:
        used = _used((SWEEPS / name).glob("runs/*/config.yaml")) or _cited(SWEEPS / name / "tables/methods.md")
        for job in params.jobs(name) if used else ():
            changes += _choices(f"sweep {name}", used, job.run, job.overrides)
    if changes:
        raise UsageError(
            f"The default model has changed, and would change these results. Choose in each entry of {PARAMS}.\n"
            + "\n".join(dict.fromkeys(changes))
        )


def _used(configs: Iterator[Path]) -> dict[tuple[str, str], str]:
    """Return the old defaults that runs used, by the group and the name of the part."""
    parts = ((group, read_yaml(path).get(group) or {}) for path in configs for group in _OLD)
    return {(group, part["name"]): part["model"] for group, part in parts if part.get("model") in _OLD[group]}


def _cited(methods: Path) -> dict[tuple[str, str], str]:
    """Do as `_used` for a sweep whose jobs have not been pulled, from the description that git has."""
    text = read_text(methods).replace("\\", "") if methods.is_file() else ""
    found = (
        (group, name, model) for group, pattern in _IN_METHODS.items() for name, model in re.findall(pattern, text)
    )
    return {(group, name): model for group, name, model in found if model in _OLD[group]}


def _choices(entry: str, used: dict[tuple[str, str], str], run: Run, overrides: list[str]) -> Iterator[str]:
    new = read_yaml(BUNDLED_CONF / _DEFAULT)["model"]
    for group, part in (("judge", run.judge), ("system", run.system)):
        old, own = used.get((group, part.name)), STUDY_CONF / group / f"{part.name}.yaml"
        named = any(text.lstrip("+").startswith(f"{group}.model=") for text in overrides)
        if (
            old
            and part.record().get("model") == new
            and not named
            and not (own.is_file() and "model" in read_yaml(own))
        ):
            yield (
                f"  {entry}, {group} {part.name}:\n"
                f"    set: {{{group}: {{model: {old}}}}}  keeps its scores, and replays its replies\n"
                f"    set: {{{group}: {{model: {new}}}}}  buys new ones, whose scores will differ"
            )
