"""Gives each run of a report or a table a label of its own."""

import re
from collections import Counter
from collections.abc import Sequence

from memtrial.errors import UsageError
from memtrial.results.run_folder import RunFolder


def make_labels_unique(runs: Sequence[RunFolder]) -> None:
    """Make the labels unique: runs of one name get their parent's name too, and then a number."""
    uses = Counter(run.label for run in runs)
    for run in runs:
        if uses[run.label] > 1 and ":" not in run.label:
            run.label = f"{run.path.resolve().parent.name}/{run.label}"
    seen = Counter[str]()
    for run in runs:
        seen[run.label] += 1
        run.label += f" ({seen[run.label]})" if seen[run.label] > 1 else ""


def without_trial(label: str) -> str:
    """Return the label that the trials of one job of a sweep share."""
    return re.sub(r"(?<![^,/])trial=\d+(,|$)", "", label).rstrip(",/") or "all"


def relabel(runs: Sequence[RunFolder], labels: Sequence[str]) -> None:
    """Give the runs the values of --label, if there are any."""
    if labels and len(labels) != len(runs):
        order = ", ".join(run.label for run in runs)
        raise UsageError(f"Give --label once for each of the {len(runs)} runs, in this order: {order}.")
    if len(set(labels)) < len(labels):
        raise UsageError("Two runs have the same --label. Give each its own.")
    for run, label in zip(runs, labels, strict=False):
        run.label = label
