"""Checks and executes one run or a sweep, and says how it ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from memtrial.config.compose import Composer, Job
from memtrial.config.run import Run
from memtrial.errors import BAD_INPUT, DONE, INCOMPLETE, UsageError
from memtrial.io.console import say
from memtrial.llm.money import Budget, Usage
from memtrial.pipeline.attempts import attempted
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
    charged: float = 0.0  # to the budget, before the first job

    @classmethod
    def after_datasets(cls, runs: Sequence[Run]) -> Self:
        """Begin a command by running the users' own datasets, which every check reads."""
        budget = Budget(runs[0].budget)
        return cls(usages=[usage for run in runs for usage in run.dataset.buy(budget)], charged=budget.charged)

    @property
    def incomplete(self) -> bool:
        return any(folder.metrics.failed > run.allow_failed for run, folder in self.written)

    @property
    def retry(self) -> str:
        """What the same command does about what failed."""
        runs, stopped = [run for run, _ in self.written], any(usage.stopped for usage in self.usages)
        if not stopped and not all(run.reuses_outputs for run in runs):
            return "runs the system again, with its model calls replayed; with fresh=false it retries only what failed"
        if any(run.system.outside for run in runs):
            return (
                "retries what failed, for which the system takes in those episodes again, with its model calls replayed"
            )
        return "retries what failed, and pays for nothing twice"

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
    finished = Finished.after_datasets([run])
    out = Path(run.out).expanduser() if run.out else default_folder(run)
    with attempted([run], finished.usages) as (run,):
        preflight([run], [out])
        announce(run, out)
        finished.usages += execute(run, out, Budget(run.budget, charged=finished.charged))
    finished.written.append((run, RunFolder(out)))
    return finished


def run_sweep(composer: Composer, overrides: list[str]) -> Finished:
    """Check every job of a sweep, then hand them to Hydra's launcher."""
    jobs = composer.sweep(overrides)
    finished = Finished.after_datasets([job.run for job in jobs])
    folders = job_folders(jobs)
    for folder in folders:
        if is_run_folder(folder.parent):
            raise UsageError(f"{folder.parent} is a run folder. With -m, out is a parent of run folders.")
    run_multirun(composer, overrides, jobs, folders, [NO_REPLY_FILES] * len(jobs), finished)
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
    composer: Composer,
    overrides: list[str],
    jobs: Sequence[Job],
    folders: Sequence[Path],
    files: Sequence[ReplyFiles],
    finished: Finished,
) -> None:
    """Check jobs, execute each into its folder, with its reply files, and add to `finished` how they ended."""
    with attempted([job.run for job in jobs], finished.usages) as runs:
        preflight(runs, folders, files)
        begun = [replace(job, run=run) for job, run in zip(jobs, runs, strict=True)]
        results = launch(composer, overrides, begun, folders, files, finished.charged)
        finished.usages += [usage for result in results for usage in result.usages]
    say("")
    for run, folder, label, result in zip(runs, folders, swept_labels(jobs), results, strict=True):
        if result.status == DONE:
            finished.written.append((run, RunFolder(folder, label)))
        else:
            finished.lost[label] = result.status
