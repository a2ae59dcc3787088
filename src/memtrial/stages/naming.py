"""The runs of a report or a table: each once, under a label of its own."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from memtrial.errors import UsageError
from memtrial.run_folder import RunFolder, find_runs


def each_once(paths: Iterable[Path]) -> list[Path]:
    """A folder of runs gives its runs. What does not exist is passed on, as it may be a REV:RUN."""
    found: dict[Path, Path] = {}
    for path in (path.expanduser() for path in paths):
        for folder in [run.path for run in find_runs([path])] if path.exists() else [path]:
            found.setdefault(folder.resolve(), folder)
    return list(found.values())


def relabel(runs: Sequence[RunFolder], labels: Sequence[str]) -> None:
    """With the values of --label, if there are any."""
    if labels and len(labels) != len(runs):
        order = ", ".join(run.label for run in runs)
        raise UsageError(f"Give --label once for each of the {len(runs)} runs, in this order: {order}.")
    if len(set(labels)) < len(labels):
        raise UsageError("Two runs have the same --label. Give each its own.")
    for run, label in zip(runs, labels, strict=False):
        run.label = label
