"""Checks and executes one run or a sweep, and says how it ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memtrial.config.compose import Composer, Job
from memtrial.config.run import Run
from memtrial.errors import BAD_INPUT, DONE, INCOMPLETE, UsageError
from memtrial.io.console import say
from memtrial.llm.money import Budget, Usage
from memtrial.pipeline.execute import execute
from memtrial.pipeline.jobs import NO_REPLY_FILES, ReplyFiles
from memtrial.pipeline.preflight import announce, preflight
from memtrial.pipeline.sweep import default_folder, job_folders, launch, swept_labels
from memtrial.results.run_folder import RunFolder, is_run_folder, set_aside
from memtrial.results.settings import flat_settings


@dataclass
class Finished:
    """What a run or a sweep wrote and spent."""

    written: list[tuple[Run, RunFolder]] = field(default_factory=list)
    usages: list[Usage] = field(default_factory=list)
    lost: dict[str, int] = field(default_factory=dict)  # the exit status of each job that wrote nothing, by label
    opened: set[str] = field(default_factory=set)  # the study's files that users' code read in the jobs

    @property
    def incomplete(self) -> bool:
        return any(folder.metrics.failed > run.allow_failed for run, folder in self.written)

    @property
    def retry_ingests_again(self) -> bool:
        return any(run.system.outside for run, _ in self.written)

    @property
    def made_calls(self) -> bool:
        return any(usage.calls for usage in self.usages)

    @property
    def status(self) -> int:
        if BAD_INPUT in self.lost.values() and not self.made_calls:
            return BAD_INPUT
        return INCOMPLETE if self.lost or self.incomplete else DONE


def run_one(run: Run) -> Finished:
    """Check a run, then execute it."""
    out = Path(run.out).expanduser() if run.out else default_folder(run)
    preflight([run], [out])
    announce(run, out)
    usages = execute(run, out, Budget(run.budget))
    return Finished([(run, RunFolder(out))], usages)


def run_sweep(composer: Composer, overrides: list[str]) -> Finished:
    """Check every job of a sweep, then hand them to Hydra's launcher."""
    jobs = composer.sweep(overrides)
    folders = job_folders(jobs)
    for folder in folders:
        if is_run_folder(folder.parent):
            raise UsageError(f"{folder.parent} is a run folder. With -m, out is a parent of run folders.")
    finished = run_multirun(composer, overrides, jobs, folders, [NO_REPLY_FILES] * len(jobs))
    if finished.written:
        _set_aside_other_jobs({folder: job.run for job, folder in zip(jobs, folders, strict=True) if job.run.out})
    return finished


def _set_aside_other_jobs(runs: Mapping[Path, Run]) -> None:
    """Clear a sweep's folder of an earlier sweep's jobs, which are named KEY=VALUE, so that no table mixes the two."""

    def apart_from_shard(settings: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in flat_settings(settings).items() if key != "shard"}

    ours = [apart_from_shard(run.settings()) for run in runs.values()]
    for parent in {folder.parent for folder in runs}:
        for folder in filter(is_run_folder, sorted(parent.glob("*=*"))):
            # A job's own folder is another's if the job wrote nothing. A run's shards may come from several commands.
            config = RunFolder(folder).config
            if (folder not in runs and config.shard is None) or apart_from_shard(config.settings) not in ours:
                set_aside(folder)


def run_multirun(
    composer: Composer, overrides: list[str], jobs: Sequence[Job], folders: Sequence[Path], files: Sequence[ReplyFiles]
) -> Finished:
    """Check jobs, then execute each into its folder, with its reply files."""
    runs = [job.run for job in jobs]
    preflight(runs, folders, files)
    results = launch(composer, overrides, jobs, folders, files)
    say("")
    finished = Finished()
    for run, folder, label, result in zip(runs, folders, swept_labels(jobs), results, strict=True):
        finished.usages += result.usages
        finished.opened.update(result.opened)
        if result.status == DONE:
            finished.written.append((run, RunFolder(folder, label)))
        else:
            finished.lost[label] = result.status
    return finished
