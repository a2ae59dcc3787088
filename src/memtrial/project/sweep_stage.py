"""The stage of dvc.yaml that builds one entry of `sweeps`: a Hydra multirun, with its metrics, tables and plot."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memtrial.analysis.scored import arm_of, pooled
from memtrial.config.compose import Job
from memtrial.config.run import Run
from memtrial.errors import BAD_INPUT, IncompleteError, UsageError
from memtrial.io.console import counted, say
from memtrial.io.files import sha256_of_text, write_json
from memtrial.parts import build_options
from memtrial.pipeline.jobs import ReplyFiles
from memtrial.pipeline.runs import Finished, run_multirun
from memtrial.pipeline.sweep import swept_labels
from memtrial.project.files import PARAMS, SWEEPS
from memtrial.project.fingerprints import Fingerprints, clear_due, own_code
from memtrial.project.headlines import sweep_headline
from memtrial.project.installed import fingerprint
from memtrial.project.params import Params
from memtrial.project.stages import build_sources, holds, print_bill, sweep_folders
from memtrial.results.run_folder import METRICS, RunFolder
from memtrial.results.trials import group_trials
from memtrial.tables.build import write_all
from memtrial.tables.main import MainOptions

_BUILT_BY = "built_by"  # the section of usage.json that says which memtrial wrote the job's files


def sweep(name: str) -> None:
    """Run the jobs of a sweep that are new or changed, and write the results of all."""
    params, folder = Params(), SWEEPS / name
    overrides = params.grids(name)[0].overrides
    table = build_options(MainOptions, params.sweeps[name].get("table") or {}, f"{PARAMS}, sweep {name}: table")
    build_sources(params, "sweep", name)
    composed = params.jobs(name)
    entry = Fingerprints("sweep", name, [job.run for job in composed])
    jobs = [replace(job, run=run) for job, run in zip(composed, entry.in_attempts("sweep"), strict=True)]
    finished = Finished.after_datasets([job.run for job in jobs])
    paths, replies = sweep_folders(name, jobs)
    due = [at for at, job in enumerate(jobs) if not _is_current(RunFolder(paths[at]), job.run, entry)]
    say(f"Sweep {name}: {counted(len(jobs), 'job')}, of which {len(jobs) - len(due):,} did not change.")
    if due:
        files = [ReplyFiles.inside(replies[at].absolute()) for at in due]
        run_multirun(params.composer, overrides, [jobs[at] for at in due], [paths[at] for at in due], files, finished)
    for run, written in finished.written:
        written.write_usage(_BUILT_BY, _stamp(written, run, entry))
    if not finished.lost:  # or a job's carried outputs are still those from before the change
        entry.note_done("sweep")
    if not any(usage.stopped for usage in finished.usages):
        entry.end_attempt()
    clear_due(name)
    print_bill(finished.usages)
    _require_complete(name, finished)
    for stale in {*folder.glob("runs/*"), *folder.glob("runs/replies/*")} - {*paths, *replies, replies[0].parent}:
        if stale.is_dir():  # a job that the sweep no longer has
            shutil.rmtree(stale)

    runs = [RunFolder(path, label) for path, label in zip(paths, swept_labels(jobs), strict=True)]
    write_all(runs, table, folder / "tables")
    write_json(folder / METRICS, sweep_headline(runs))
    write_json(folder / "plot.json", plot_rows(jobs, runs))


def plot_rows(jobs: Sequence[Job], runs: Sequence[RunFolder]) -> list[dict[str, Any]]:
    """Return a point for each swept setting and job, with trials pooled. Its series is the job's other settings."""
    swept = {run: job.swept or {"job": run.label} for job, run in zip(jobs, runs, strict=True)}
    by_trial = all(settings.keys() == {"trial"} for settings in swept.values())
    rows = []
    for same in [[run] for run in runs] if by_trial else group_trials(runs):
        point, settings = _point(same), [pair for pair in swept[same[0]].items() if by_trial or pair[0] != "trial"]
        for key, value in settings:
            series = ",".join(f"{other}={each}" for other, each in settings if other != key) or "all"
            rows.append({"setting": key, "value": value, "series": series, **point})
    return rows


def _point(trials: Sequence[RunFolder]) -> dict[str, Any]:
    arms = [arm for run in trials if (arm := arm_of(run)).rows]
    if not arms or any(run.metrics.stopped_early for run in trials):
        return {"score": None, "low": None, "high": None, "n": 0}
    pool = pooled("", arms)
    mean = pool.mean(pool.rows)
    shares = {"score": mean.score, "low": mean.ci95.low, "high": mean.ci95.high}
    return {**{k: None if v is None else round(100 * v, 2) for k, v in shares.items()}, "n": len(pool.rows)}


def _is_current(folder: RunFolder, run: Run, entry: Fingerprints) -> bool:
    """Tell whether a job need not run: it is complete, and nothing that produced it has changed."""
    if run.always_runs or entry.model_swapped("sweep"):
        return False
    unchanged = holds(folder, run) and folder.usage.get(_BUILT_BY) == _stamp(folder, run, entry)
    return unchanged and folder.metrics.complete


def _stamp(folder: RunFolder, run: Run, entry: Fingerprints) -> str:
    """Tie the code that ran to the job's hashes, which `dvc checkout` may change while it leaves usage.json."""
    own = entry.whole("sweep") if own_code(run, "sweep") else ""
    return f"{fingerprint()} {own} {sha256_of_text(json.dumps(folder.sums))[:16]}"


def _require_complete(name: str, finished: Finished) -> None:
    """Fail the stage unless all its jobs are complete."""
    short = [folder.label for run, folder in finished.written if folder.metrics.failed > run.allow_failed]
    if unfinished := "; ".join([*finished.lost, *short]):
        if finished.status == BAD_INPUT:
            raise UsageError(f"Sweep {name}: these jobs left no result: {unfinished}.")
        raise IncompleteError(
            f"Sweep {name} is incomplete: {unfinished}. `dvc repro` retries just what failed; "
            f"allow_failed: N in its entry of {PARAMS} accepts up to N failed questions in each job."
        )
