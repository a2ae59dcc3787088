"""Composes the runs and the sweeps that params.yaml lists."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from memtrial.config.compose import Composer, Grid, Job
from memtrial.config.overrides import from_mapping, settings_of
from memtrial.config.run import Run
from memtrial.datasets.synthetic import GENERATOR_OPTIONS, Synthetic
from memtrial.errors import UsageError
from memtrial.project.files import PARAMS, RUNS, SYNTHETIC_FILE, read_params
from memtrial.results.settings import telling_apart

Kind = Literal["run", "sweep"]


class Params:
    """The study's params.yaml. Without `from_data_file`, synthetic data is generated instead of read."""

    def __init__(self, *, from_data_file: bool = True) -> None:
        self._params, self._from_data_file = read_params(), from_data_file
        self.runs: dict[str, dict[str, Any]] = self._params["runs"]
        self.sweeps: dict[str, dict[str, Any]] = self._params["sweeps"]

    @cached_property
    def composer(self) -> Composer:
        return Composer()

    def run(self, name: str) -> Run:
        with self._entry("run", name) as entry:
            if settings_of(entry).get("race"):
                raise UsageError(
                    "a race judges while it answers, and a run's stages are apart. List it under `sweeps`."
                )
            overrides = from_mapping(entry)
            return self._on_study_data(self.composer.run(overrides), overrides)

    def grids(self, name: str) -> list[Grid]:
        """Return a sweep's multirun: one grid for each of its cases."""
        with self._entry("sweep", name) as entry:
            shared = {key: value for key, value in entry.items() if key not in ("cases", "table")}
            cases = entry.get("cases", [{}])
            if not (isinstance(cases, list) and cases and all(isinstance(case, dict) for case in cases)):
                raise UsageError("`cases` is a list of mappings, such as - {dataset: locomo, judge: locomo}.")
            own = [settings_of(case) for case in cases]
            if any("out" in case for case in own):
                raise UsageError("`out` would be ignored, as DVC decides the folder.")
            for rival in _values([settings_of(shared), *own], "race"):
                if not self._own_run(rival):  # DVC would not see it change
                    raise UsageError(f"race must name an entry of `runs`, as {RUNS.as_posix()}/NAME, not {rival}.")
            return [
                Grid(from_mapping(settings_of(shared) | case, sweep=True), label)
                for case, label in zip(own, _case_labels(own), strict=True)
            ]

    def jobs(self, name: str) -> list[Job]:
        grids = self.grids(name)
        with self._entry("sweep", name):
            return [replace(job, run=self._on_study_data(job.run, job.overrides)) for job in self.composer.jobs(grids)]

    def sources(self, kind: Kind, name: str) -> list[str]:
        """Return the runs of this study whose answers an entry judges again, as `system: recorded` does, or races."""
        with self._entry(kind, name) as entry:
            cases = listed if isinstance(listed := entry.get("cases"), list) else []
            settings = [settings_of(each) for each in (entry, *cases) if isinstance(each, dict)]
        return list(filter(None, map(self._own_run, [*_values(settings, "system.path"), *_values(settings, "race")])))

    def _own_run(self, path: object) -> str | None:
        folder = Path(str(path)).resolve()
        return folder.name if folder.parent == RUNS.resolve() and folder.name in self.runs else None

    def synthetic(self) -> Synthetic:
        options = self._params.get("synthetic") or {}
        if not isinstance(options, dict) or options.keys() - set(GENERATOR_OPTIONS):
            raise UsageError(f"{PARAMS}: `synthetic` is a mapping of {', '.join(GENERATOR_OPTIONS)}.")
        dataset = self.composer.run(from_mapping({"dataset": "synthetic", "set": {"dataset": options}})).dataset
        assert isinstance(dataset, Synthetic)
        return dataset

    @contextmanager
    def _entry(self, kind: Kind, name: str) -> Iterator[dict[str, Any]]:
        """Give the entry of a run or a sweep, and name it in any error."""
        if name not in (entries := self._params[f"{kind}s"]):
            raise UsageError(f"{PARAMS} has no {kind} {name!r}. It has: {', '.join(entries) or 'none'}.")
        try:
            yield entries[name]
        except UsageError as error:
            raise UsageError(f"{PARAMS}, {kind} {name}: {error}") from None

    def _on_study_data(self, run: Run, overrides: Sequence[str]) -> Run:
        """Give a run the study's synthetic data, unless its entry makes its own."""
        own_data = tuple(f"dataset.{option}=" for option in ("path", *GENERATOR_OPTIONS))
        if not isinstance(run.dataset, Synthetic) or any(o.startswith(own_data) for o in overrides):
            return run
        source = (
            {"path": str(SYNTHETIC_FILE)}
            if self._from_data_file
            else self.synthetic().model_dump(include=set(GENERATOR_OPTIONS))
        )
        return run.model_copy(update={"dataset": run.dataset.model_copy(update=source)})


def _values(cases: Sequence[Mapping[str, Any]], key: str) -> list[Any]:
    """Return each value that some case gives to a setting."""
    given = (case.get(key) for case in cases)
    return [value for each in given for value in (each if isinstance(each, list) else [each]) if value]


def _case_labels(cases: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    """Label each case by its dataset, and by as many of its other settings as tell the cases apart."""
    fixed = [{key: value for key, value in case.items() if not isinstance(value, list)} for case in cases]
    for case in fixed:
        if "dataset.name" in case:
            case["dataset"] = case.pop("dataset.name")
    keys = ["dataset", *telling_apart([dict(sorted(case.items(), key=lambda s: s[0] != "dataset")) for case in fixed])]
    return [{key: str(case[key]) for key in keys if key in case} for case in fixed]
