"""Finds the runs that are trials of one config, and so may be pooled."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from memtrial.results.config import NOT_STATED
from memtrial.results.run_folder import ANSWERS, RunFolder
from memtrial.results.run_labels import without_trial
from memtrial.results.settings import flat_settings


def settings_of(run: RunFolder) -> dict[str, Any]:
    """Return a run's flat settings but for its trial. One that judges answers again has those that made them."""
    made = {key: value for key, value in run.config.settings.items() if key != "system"}
    settings = flat_settings(made | run.config.answering.settings)
    for part in ("model", "judge"):
        if answered := run.metrics.answered_by(part):
            settings["model" if part == "model" else "judge.model"] = answered
    return {key: value for key, value in settings.items() if key != "trial"}


def group_trials(runs: Sequence[RunFolder], stated: Mapping[RunFolder, int] | None = None) -> list[list[RunFolder]]:
    """Group the runs that are known to differ in nothing but their trial. Groups keep the order of `runs`.

    `stated` has the trial numbers that a study gives to imported runs. If a config has one trial twice, as before and
    after a change to a service, only the runs of one parent folder can belong together.
    """
    numbers = stated or {}

    def trial(run: RunFolder) -> tuple[int, int]:
        return (numbers[run], 0) if run in numbers else run.config.trials

    def config(run: RunFolder) -> Hashable:
        return repr(sorted(settings_of(run).items())), None if run in numbers else _unknown_origin(run)

    def differ(same: Sequence[RunFolder]) -> bool:
        return len(set(map(trial, same))) == len(same)

    groups = []
    for same in _split(runs, config):
        for near in [same] if differ(same) else _split(same, lambda run: run.path.resolve().parent):
            groups += [sorted(near, key=trial)] if differ(near) else [[run] for run in near]
    return sorted(groups, key=lambda group: min(map(runs.index, group)))


def without_copies(runs: Iterable[RunFolder]) -> list[RunFolder]:
    """Keep the first of the runs that have the same files."""
    return [same[0] for same in _split(runs, lambda run: repr(run.sums))]


def _unknown_origin(run: RunFolder) -> Hashable:
    """Identify answers whose settings do not say how they were made. Equal settings then prove nothing."""
    made, imported = run.config.answering, run.config.imported
    if made.trial is not None and made.system.name != NOT_STATED:
        return None
    return tuple(imported.sha256) if imported else run.sums.get(ANSWERS)


def _split(runs: Iterable[RunFolder], key: Callable[[RunFolder], Hashable]) -> list[list[RunFolder]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return list(groups.values())


def trials_label(trials: Sequence[RunFolder]) -> str:
    return f"{without_trial(trials[0].label)} ({len(trials)} trials)"
