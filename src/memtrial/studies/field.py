"""Imports a study of result files from several publishers."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from memtrial.analysis.scored import Arm, arm_of, pooled
from memtrial.importing import Reader
from memtrial.importing.dataset_lookup import BenchmarksAtHand
from memtrial.importing.layouts import parse_mapping
from memtrial.importing.recount import ImportOptions, import_run, one_run
from memtrial.io.console import say
from memtrial.results.published import FieldRun, FieldStudy, Publisher, known_file
from memtrial.results.run_folder import RunFolder
from memtrial.results.trials import group_trials


def import_runs(study: FieldStudy, labels: Iterable[str], out: Path) -> list[RunFolder]:
    """Write a run folder for each of these runs. Every file is found before any folder is written."""
    paths = {label: study.locate(label) for label in labels}
    benchmarks = BenchmarksAtHand(study.dataset)
    for label in paths:
        say(f"Reading {label}")
        run = study.runs[label]
        reader = Reader(parse_mapping([f"{name}={text}" for name, text in run.map.items()]), run.layout, benchmarks)
        files = one_run([file for path in paths[label] for file in reader.read(path)], run.cutoff, label)
        for mapping in dict.fromkeys(reader.inferred):
            say(f"The layout is not a known one. It was read as: {mapping}")
        on_record = [claim for file in files if (known := known_file(file.sha256)) for claim in known.claims]
        claims = [claim for claim in run.claims if claim not in on_record]  # the import adds the others
        publisher = study.publisher_of(label)
        settings = _settings(study.publishers[publisher], run)
        given = ImportOptions(study.dataset, True, True, claims, settings, publisher)
        import_run(files, out / label, given, keep_earlier=False)
    return [RunFolder(out / label) for label in paths]


def _settings(publisher: Publisher, run: FieldRun) -> dict[str, dict[str, Any]]:
    names = {"system": run.system, "model": run.model or publisher.model, "prompt": run.prompt or publisher.prompt}
    settings: dict[str, dict[str, Any]] = {part: {"name": name} for part, name in names.items() if name}
    if publisher.judge_model:
        settings["judge"] = {"model": publisher.judge_model}
    if publisher.judge:
        settings["judge"] = settings.get("judge", {}) | {"name": publisher.judge, "stated": True}
    return settings


def by_config(study: FieldStudy, runs: Sequence[RunFolder]) -> list[list[RunFolder]]:
    """Put together the trials that one publisher made of one system."""
    trials = {run: n for run in runs if (n := study.runs[run.label].trial) is not None and run.metrics.scored}
    own = ([run for run in runs if run.label in publisher.runs] for publisher in study.publishers.values())
    return [same for published in own for same in group_trials(published, trials)]


def trials_label(trials: Sequence[RunFolder]) -> str:
    return f"{trials[0].config.answering.system.name} ({len(trials)} trials)"


def pooled_arms(study: FieldStudy, runs: Sequence[RunFolder]) -> list[Arm]:
    """Return an arm for each run that has a score, or for all the trials of a system."""
    return [
        pooled(trials_label(same), list(map(arm_of, same))) if len(same) > 1 else arm_of(same[0])
        for same in by_config(study, [run for run in runs if run.metrics.score is not None])
    ]
