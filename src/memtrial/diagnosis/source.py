"""Opens the dataset that a run was made on, since a run folder holds no turns."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from memtrial.config.build import build_part
from memtrial.config.compose import Composer
from memtrial.config.overrides import from_arguments
from memtrial.datasets.base import Dataset
from memtrial.errors import UsageError
from memtrial.results.run_folder import RunFolder

_NOT_FROM_THE_RECORD = ("_target_", "aggregation")  # a run folder may be anyone's, so it names no code to import


def open_dataset(run: RunFolder, overrides: Sequence[str] = (), *, download: bool = True) -> Dataset:
    """Return the run's dataset, checked against its hash. Raises UsageError if it cannot be had.

    Its options are those of conf/, then those that the run recorded, then `overrides` such as dataset.path=FILE.
    """
    record = run.config.dataset
    typed = {word.partition("=")[0].lstrip("+").removeprefix("dataset.") for word in overrides}
    section = _composed(run, from_arguments(list(overrides), sweep=False), named="dataset" in typed)
    recorded = record.settings | run.usage.get("dataset", {})
    ours = section.keys() - typed - {*_NOT_FROM_THE_RECORD}
    if "path" in typed:  # and not how the data was generated
        ours &= record.settings.keys()
    dataset = build_part("dataset", section | {key: recorded[key] for key in ours & recorded.keys()})
    assert isinstance(dataset, Dataset)
    if dataset.sha256 != record.sha256 and (record.sha256 or not overrides):
        raise UsageError(f"{dataset.path or dataset.name} is not the data that {run.label} was made on.")
    if (revision := record.settings.get("revision")) and revision != dataset.record().get("revision"):
        raise UsageError(f"{run.label} was made with an earlier revision of {dataset.name}, whose turns were others.")
    if not download and not dataset.path and not record.synthetic and not all(pin.at_hand for pin in dataset.pins()):
        raise UsageError(f"{dataset.name} has not been downloaded.")
    return dataset


def _composed(run: RunFolder, overrides: list[str], *, named: bool) -> dict[str, Any]:
    """Compose the dataset's section. A dataset whose YAML file is not at hand takes that of its bundled class."""
    record, composer = run.config.dataset, Composer()
    if named:
        return dict(composer.resolved(overrides)["dataset"])
    bundled = (record.target or "").removeprefix("memtrial.datasets.").partition(".")[0]
    for name in (record.name, bundled):
        if name.replace("-", "_").isidentifier():
            with suppress(UsageError):
                composer.resolved([f"dataset={name}"])
                break
    else:
        raise UsageError(f"There is no dataset called {record.name} here.")
    return dict(composer.resolved([f"dataset={name}", *overrides])["dataset"])
