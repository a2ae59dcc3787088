"""From a composed config to a run, with each part made by its `_target_`."""

import inspect
from collections.abc import Mapping
from typing import Any

from hydra.utils import get_object

from memtrial.adapters.base import Adapter
from memtrial.config.run import Run
from memtrial.datasets.base import Dataset
from memtrial.datasets.custom import FunctionDataset
from memtrial.errors import UsageError
from memtrial.io.own_code import NO_ROUTER_YET, import_own, without_calls
from memtrial.judges.base import Judge
from memtrial.judges.custom import FunctionJudge
from memtrial.llm.provider import Provider
from memtrial.models.base import Model
from memtrial.outside.adapter import AdapterSystem
from memtrial.outside.dataset import DatasetInWorker
from memtrial.outside.memory import OwnMemory
from memtrial.outside.plain import PlainClass
from memtrial.outside.system import Outside
from memtrial.parts import Part, build_options
from memtrial.prompts import Prompt
from memtrial.systems.base import Memory, System

GROUPS: dict[str, type[Part]] = {
    "dataset": Dataset,
    "system": System,
    "model": Model,
    "prompt": Prompt,
    "judge": Judge,
    "provider": Provider,
}
_OF_A_FUNCTION: dict[str, type[FunctionDataset | FunctionJudge]] = {"dataset": FunctionDataset, "judge": FunctionJudge}
_BASES = {f"{base.__module__}.{base.__name__}" for base in (Memory, Adapter)}
_OF_A_PLAIN_CLASS = ("method", "requirements", "python")
_OF_WORKERS = ("workers", "concurrency")


def build_run(config: Mapping[str, Any]) -> Run:
    provider = build_options(Provider, config["provider"], "provider")
    parts = {group: build_part(group, config[group], provider) for group in GROUPS if group != "provider"}
    run = build_options(Run, {**config, **parts, "provider": provider})
    system = run.system.bound_to(run.model, run.provider)
    if run.searches:
        from memtrial.agents.searches import Searching

        system = Searching.of(system, run.searches).bound_to(run.model, run.provider)
    return run.model_copy(update={"system": system.within(run.context)})


def build_part(group: str, section: Mapping[str, Any], provider: Provider | None = None) -> Part:
    """Make a part from its section. hydra.utils.instantiate would read `${…}` in the options a second time.

    `provider` is where the calls of a user's dataset go.
    """
    options = dict(section)
    target = str(options.pop("_target_", None) or "")
    if target and not target.startswith("memtrial."):
        return _own_system(target, options) if group == "system" else _own_part(group, target, options, provider)
    try:
        kind = get_object(target) if target else GROUPS[group]
    except (ImportError, ValueError) as error:
        raise UsageError(f"{group}._target_: cannot import {target} ({error.__cause__ or error}).") from None
    if group == "system" and isinstance(kind, type) and issubclass(kind, Adapter):
        ours, theirs = _split(options, Outside)
        return build_options(AdapterSystem, {**ours, "adapter": build_options(kind, theirs, group)}, group)
    bundled: type[Part] = _implementing(group, kind, GROUPS[group])
    unused = [name for name in _OF_WORKERS if group == "system" and name not in bundled.model_fields]
    # A sweep may give these to a built-in system too.
    return build_options(bundled, {key: value for key, value in options.items() if key not in unused}, group)


def _own_system(target: str, options: dict[str, Any]) -> System:
    ours, theirs = _split(options, PlainClass, "target", "options")
    plain = build_options(PlainClass, {**ours, "target": target, "options": theirs}, "system")
    if plain.requirements or plain.python:  # its environment is built only once it is needed
        return plain
    if not _BASES.intersection(plain.description.bases):
        return plain
    kind = import_own("system._target_", target)
    # conf/system/custom.yaml lists the options of a plain class.
    ours, theirs = _split({k: v for k, v in options.items() if v is not None or k not in _OF_A_PLAIN_CLASS}, Outside)
    plain.require_distinct(kind.model_fields)
    if issubclass(kind, Adapter):
        return build_options(AdapterSystem, {**ours, "adapter": _checked("system", kind, Adapter, theirs)}, "system")
    memory = _checked("system", kind, Memory, {**theirs, "name": plain.name})
    return build_options(OwnMemory, {**ours, "memory": memory}, "system")


def _own_part(group: str, target: str, options: dict[str, Any], provider: Provider | None) -> Part:
    kind = import_own(f"{group}._target_", target)
    if group in _OF_A_FUNCTION and callable(kind) and not isinstance(kind, type):
        kind = _OF_A_FUNCTION[group]
        ours, theirs = _split({**kind.DEFAULTS, **options}, kind, "function", "options")
        options = {**ours, "function": target, "options": theirs}
    part: Part = _checked(group, kind, GROUPS[group], options)
    if isinstance(part, Dataset):
        for name, meaning in (("part", "a half"), ("ids", "chosen questions")):
            if kind.model_fields[name].annotation != Dataset.model_fields[name].annotation:
                raise UsageError(
                    f"{target} has an option `{name}`, which is memtrial's name for {meaning}. Rename yours."
                )
        part._producer = DatasetInWorker(
            part, provider or Provider.model_construct(name="none", base_url=NO_ROUTER_YET)
        )
    return part


def _checked(group: str, kind: Any, base: type, options: dict[str, Any]) -> Any:
    """Make a user's part here, for its settings. A worker makes another from the same options."""
    with without_calls():
        part = build_options(_implementing(group, kind, base), options, group)
    if isinstance(part, Part):
        part._given = options
    return part


def _implementing(group: str, kind: Any, base: type) -> Any:
    if not (isinstance(kind, type) and issubclass(kind, base)) or inspect.isabstract(kind):
        function = "a function, or " if group in _OF_A_FUNCTION else ""
        raise UsageError(
            f"{group}._target_ must name {function}a class that implements {base.__module__}.{base.__name__}."
        )
    return kind


def _split(options: dict[str, Any], kind: type[Part], *filled_in: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the options that are memtrial's own, and the others, which are for the user's code or the adapter."""
    ours = kind.model_fields.keys() - {*filled_in}
    return {k: v for k, v in options.items() if k in ours}, {k: v for k, v in options.items() if k not in ours}
