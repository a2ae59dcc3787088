"""Finds the ways in which runs were made differently, from their config.yaml."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from memtrial.io.files import sha256_of_text
from memtrial.results.config import NOT_STATED, AverageRecord
from memtrial.results.run_folder import RunFolder
from memtrial.results.settings import leaves

MISSING_ROW = "missing"  # the status of a question that an imported file lacks
_SUBSET = ("limit", "sample", "sample_seed", "ids", "part", "part_seed")
_NOT_OF_THE_DATA = (
    *_SUBSET,
    "_target_",
    "full_size",
    "answer_key",
    "corrections_sha256",
    "missing_questions",
    "missing_splits",
    "questions_from",
)
_NO_SETTING = ("name", "id", "method", "repeats")
# The parts that measure a run. The others, such as its system and model, are what is measured.
YARDSTICK = ("dataset", "subset", "answer key", "judge")
Facet = tuple[str, dict[str, Any]]  # a name, and the settings under it


@dataclass(frozen=True)
class ProtocolGroup:
    """Runs that state the same questions, answer key and judge."""

    runs: list[RunFolder]
    parts: dict[str, str]  # a description of each part of the yardstick
    unknown: list[str]  # the parts that the runs do not state in full

    @property
    def rankable(self) -> bool:
        """Whether the runs are known to be alike. Two unknown judges are never taken to be the same."""
        return not self.unknown


def questions_held(run: RunFolder) -> int:
    """Count the questions of a run, without those that its imported file lacks."""
    return run.metrics.questions - run.metrics.failures.get(MISSING_ROW, 0)


def protocols(runs: Sequence[RunFolder]) -> dict[str, list[str]]:
    """Describe each part of the protocol, once per run. Two are equal unless the runs are known to differ."""
    facets = [_facets(run) for run in runs]
    judges = [run.config.judge for run in runs]
    if len({judge.model for judge in judges}) == 1 and any(judge.stated for judge in judges):
        # A file names its judge's model and not its prompt, so that judge may well be the one of the other runs.
        for facet, judge in zip(facets, judges, strict=True):
            if not judge.stated:
                facet["judge"] = (NOT_STATED, {})
    return {part: _described([facet[part] for facet in facets]) for part in facets[0]}


def differences(runs: Sequence[RunFolder]) -> dict[str, list[str]]:
    """Return the parts in which the runs are known to differ, with a description per run."""
    return _differing(protocols(runs))


def planned_differences(runs: Sequence[RunFolder]) -> dict[str, list[str]]:
    """Return the `differences` that there would be if no race had stopped early."""
    return _differing(protocols(runs) | {"subset": _described([_planned(run) for run in runs])})


def _differing(parts: dict[str, list[str]]) -> dict[str, list[str]]:
    return {part: values for part, values in parts.items() if len(set(values) - {NOT_STATED}) > 1}


def unknowns(runs: Sequence[RunFolder]) -> dict[str, list[str]]:
    """Return the parts that may differ, because an imported file does not state them."""
    known, unstated = differences(runs), {part for run in runs for part in _unstated(run)}
    return {part: values for part, values in protocols(runs).items() if part in unstated and part not in known}


def by_protocol(runs: Sequence[RunFolder]) -> list[ProtocolGroup]:
    """Group runs by how they were measured, in the order given. Only runs of one `rankable` group may be ranked."""
    facets = [_facets(run) for run in runs]
    described = zip(*(_described([facet[part] for facet in facets]) for part in YARDSTICK), strict=True)
    groups: dict[tuple[str, ...], ProtocolGroup] = {}
    for run, values in zip(runs, described, strict=True):
        unknown = [part for part in _unstated(run) if part in YARDSTICK]
        group = ProtocolGroup([], dict(zip(YARDSTICK, values, strict=True)), unknown)
        groups.setdefault((*values, *unknown), group).runs.append(run)
    return list(groups.values())


def other_differences(a: RunFolder, b: RunFolder, apart_from: str = "") -> tuple[list[str], list[str]]:
    """Return the parts in which two runs differ, and those in which they may. Repeats count only under one judge."""
    known, unknown = list(differences([a, b])), list(unknowns([a, b]))
    left_out = (apart_from, "repeats" if "judge" in known + unknown else "")
    return [part for part in known if part not in left_out], [part for part in unknown if part not in left_out]


def yardstick_changes(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """Return the settings of the judge, the answer key and the average in which two runs differ."""

    def yardstick(settings: Mapping[str, Any]) -> dict[str, Any]:
        dataset = {key: settings["dataset"].get(key) for key in ("answer_key", "aggregation")}
        judge = {key: value for key, value in settings["judge"].items() if key not in _NO_SETTING}
        return dict(leaves({"dataset": dataset, "judge": judge}))

    old, new = yardstick(before), yardstick(now)
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    return ["judge"] if "judge._target_" in changed else changed


def factors(runs: Sequence[RunFolder]) -> dict[str, list[str]]:
    """Return the `differences`, with a part split into its name and options if those make a grid of their own."""
    facets = [_facets(run) for run in runs]
    found: dict[str, list[str]] = {}
    for part, values in differences(runs).items():
        names, settings = zip(*(facet[part] for facet in facets), strict=True)
        options = {part: list(names)} | {f"{part}.{key}": [str(s.get(key)) for s in settings] for key in settings[0]}
        # Of those that change together, as a judge's name and its model do, one stands for all.
        columns = {tuple(map(levels.index, levels)): (key, levels) for key, levels in options.items()}
        varying = {key: levels for key, levels in columns.values() if len(set(levels)) > 1}
        is_grid = len(varying) > 1 and len(set(values)) == math.prod(len(set(levels)) for levels in varying.values())
        found |= varying if is_grid else {part: values}
    return found


def _unstated(run: RunFolder) -> list[str]:
    """List the parts that a run does not state. A judge's model without its prompt does not state the judge."""
    parts = {part: name != NOT_STATED for part, (name, _) in _facets(run).items()} | {"judge": run.config.judge.stated}
    return [part for part, stated in parts.items() if not stated]


def _facets(run: RunFolder) -> dict[str, Facet]:
    made, dataset, judge = run.config.answering, run.config.dataset, run.config.judge
    system, absent = made.system.settings, {"name": "none"}
    if made.system.answers_itself:
        absent = {"name": "the system's own" if made.system.target else NOT_STATED}
    data = {key: value for key, value in dataset.settings.items() if key not in _NOT_OF_THE_DATA}
    if isinstance(dataset.aggregation, AverageRecord):
        data["name"] = f"{dataset.name}, {dataset.aggregation.name} average"
    size, chosen = _planned(run)
    if run.metrics.stopped_early:
        size, chosen = f"{run.metrics.questions:,} of {size}, in a race", {"run": run.label}
    model = (made.model.settings if made.model else absent) | (made.provider.settings if made.provider else {})
    model |= {"name": answered} if (answered := run.metrics.answered_by("model")) else {}
    judge_name = f"{judge.name}, {run.metrics.answered_by('judge') or judge.model}" if judge.model else judge.name
    return {
        "dataset": _facet(data),
        "subset": (size, chosen),
        "answer key": (dataset.answer_key or "original", {}),
        "system": _facet(system),
        "model": _facet(model),
        "prompt": _facet(made.prompt.settings if made.prompt else absent),
        "context limit": _facet({"name": "cut", **made.context} if made.context else {"name": "none"}),
        "judge": _facet(judge.settings | {"name": judge_name if judge.stated or judge.model else NOT_STATED}),
        "repeats": (str(judge.repeats), {}),
    }


def _planned(run: RunFolder) -> Facet:
    dataset, race = run.config.dataset, run.metrics.race
    chosen = {"sample": dataset.sample, "sample_seed": dataset.sample_seed, "shard": run.config.shard}
    ids = sha256_of_text(repr(dataset.ids))[:8] if dataset.ids else None
    options = {**chosen, "part_seed": dataset.settings.get("part_seed"), "ids_sha256": ids}
    size = f"{race.questions if race else questions_held(run):,} questions"
    return size + (f" of the {dataset.part} part" if dataset.part else ""), {k: v or 0 for k, v in options.items()}


def _facet(section: Mapping[str, Any]) -> Facet:
    options = leaves({key: value for key, value in section.items() if key not in _NO_SETTING})
    return str(section["name"]), {key: str(value)[:12] if key.endswith("sha256") else value for key, value in options}


def _described(facets: Sequence[Facet]) -> list[str]:
    """Return each name with the settings in which runs of that name differ.

    A part that memtrial ran has a class, and leaves out only a setting that is not set. Any other records fewer.
    """

    def differs(key: str, ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
        if ours.get("_target_") and theirs.get("_target_"):
            return bool(ours[key] != theirs.get(key))
        return bool(ours[key] != theirs.get(key, ours[key]))

    descriptions = []
    for name, settings in facets:
        namesakes = [other for other_name, other in facets if other_name == name]
        varying = [key for key in settings if any(differs(key, settings, other) for other in namesakes)]
        details = ", ".join(f"{'class' if key == '_target_' else key}={settings[key]}" for key in varying)
        descriptions.append(f"{name} ({details})" if details else name)
    return descriptions
