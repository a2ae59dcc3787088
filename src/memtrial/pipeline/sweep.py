"""Hands the jobs of a sweep to Hydra's launcher."""

import re
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig

from memtrial.config.compose import Composer, Job
from memtrial.config.overrides import literal
from memtrial.config.run import Run
from memtrial.errors import DONE, INCOMPLETE, MemtrialError, UsageError
from memtrial.io.console import say, warn
from memtrial.io.files import sha256_of_text, yaml_text
from memtrial.llm.money import Budget, Usage
from memtrial.pipeline.execute import execute
from memtrial.pipeline.jobs import ReplyFiles
from memtrial.pipeline.preflight import announce

OUTPUTS = Path("outputs")
_LONGEST_NAME = 120


@dataclass
class JobResult:
    status: int = DONE  # DONE means that the folder was written, complete or not
    usages: list[Usage] = field(default_factory=list)


def default_folder(run: Run) -> Path:
    """Name a folder for the settings, so that the same command resumes."""
    settings = run.settings()
    names = [settings[g]["name"] for g in ("dataset", "system", "model", "prompt", "judge") if g in settings]
    return OUTPUTS / f"{_file_name('-'.join(names))}-{sha256_of_text(yaml_text(settings))[:8]}"


def swept_labels(jobs: Sequence[Job]) -> list[str]:
    return [",".join(f"{key}={value}" for key, value in job.swept.items()) or "run" for job in jobs]


def job_folders(jobs: Sequence[Job]) -> list[Path]:
    folders: list[Path] = []
    taken: set[str] = set()
    for index, (job, label) in enumerate(zip(jobs, swept_labels(jobs), strict=True)):
        folder = Path(job.run.out).expanduser() / _file_name(label) if job.run.out else default_folder(job.run)
        if str(folder).lower() in taken:
            folder = folder.with_name(f"{folder.name},job={index}")
        taken.add(str(folder).lower())
        folders.append(folder)
    return folders


def launch(
    composer: Composer,
    overrides: list[str],
    jobs: Sequence[Job],
    folders: Sequence[Path],
    files: Sequence[ReplyFiles],
    charged: float,
) -> list[JobResult]:
    """Execute each job into its folder, under one budget, by the launcher that the overrides choose.

    `charged` is what the command has spent already.
    """
    # Beside the results, since the nodes of a cluster have to reach it.
    logs = folders[0].parent.absolute() / f".launcher-{uuid.uuid4().hex[:8]}"
    config = composer.load([*composer.without_options(overrides), f"hydra.sweep.dir={literal(logs)}"], RunMode.MULTIRUN)
    limit = jobs[0].run.budget
    if in_turn := config.hydra.launcher._target_.endswith(".BasicLauncher"):
        budget = Budget(limit, charged=charged)
    else:  # each job is another process, which gets its own copy
        budget = Budget(None if limit is None else max(limit - charged, 0) / len(jobs), rate_share=1 / len(jobs))
    task = _Task([job.run for job in jobs], [folder.absolute() for folder in folders], files, budget, in_turn)
    context = composer.launcher_context(config)
    keep_logs = not in_turn
    try:
        try:
            launcher = Plugins.instance().instantiate_launcher(context, task, config)
        except (HydraException, ImportError) as error:
            raise UsageError(f"Cannot start the launcher: {error}") from None
        HydraConfig.instance().set_config(config)
        returns = launcher.launch([job.overrides for job in jobs], initial_job_idx=0)
        results = [job.return_value for job in returns]
        if not in_turn:  # a job's own messages may be in a log on another machine
            stops = [usage.stopped for result in results for usage in result.usages if usage.stopped]
            for cause in dict.fromkeys(stops):
                warn(f"a job stopped: {cause}.")
            keep_logs = bool(stops) or any(result.status != DONE for result in results)
        return results
    finally:
        if keep_logs:
            say(f"The launcher's logs are in {logs}")
        else:
            shutil.rmtree(logs, ignore_errors=True)


@dataclass
class _Task:
    """Runs one job. Its error ends that job alone."""

    runs: list[Run]
    folders: list[Path]
    files: Sequence[ReplyFiles]
    budget: Budget
    in_turn: bool

    def __call__(self, _: DictConfig) -> JobResult:
        index = HydraConfig.get().job.num
        say(f"\nJob {index + 1} of {len(self.runs)}")
        announce(self.runs[index], self.folders[index])
        budget = (
            self.budget
            if self.in_turn
            else Budget(self.budget.limit, self.budget.rate_share, consented=self.budget.consented)
        )
        try:
            usages = execute(self.runs[index], self.folders[index], budget, self.files[index])
            return JobResult(usages=usages)
        except (MemtrialError, OSError) as error:
            say(f"error: {error}")
            return JobResult(error.status if isinstance(error, MemtrialError) else INCOMPLETE)


def _file_name(label: str) -> str:
    name = re.sub(r"[^\w.,=+-]+", "_", label).strip(".")
    return name if len(name.encode()) <= _LONGEST_NAME else f"{name[:40]}…{sha256_of_text(label)[:8]}"
