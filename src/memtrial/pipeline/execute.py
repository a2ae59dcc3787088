"""Takes one run from its dataset to its sealed folder."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from memtrial.analysis.metrics import load_libraries
from memtrial.config.run import Run
from memtrial.errors import UsageError
from memtrial.llm.money import Budget, Usage
from memtrial.pipeline.aggregate import aggregate
from memtrial.pipeline.answer import answer
from memtrial.pipeline.jobs import NO_REPLY_FILES, ReplyFiles, Resources, Stage
from memtrial.pipeline.judge import judge
from memtrial.results.run_folder import RunFolder, rebuilding

JUDGE_CHECK = "judge_check"  # the section of usage.json for the first verdict, where the judge stage runs apart


def execute(run: Run, out: Path, budget: Budget, files: ReplyFiles = NO_REPLY_FILES) -> list[Usage]:
    """Take a run through all its stages, into the folder `out`. Returns what each spent."""
    with rebuilding(out, keep_earlier=files == NO_REPLY_FILES) as folder:  # under DVC, commits hold the earlier runs
        usages = run_stages(run, folder, ("answer", "judge"), resources := Resources(run, budget, files))
        aggregate(run.settings(), folder, resources.raced[0] if resources.raced else None)
    return usages


def run_stages(run: Run, folder: RunFolder, stages: Sequence[Stage], resources: Resources) -> list[Usage]:
    """Run the stages that call models, and close the resources. Only DVC runs the stages one at a time."""
    usages, budget = [], resources.budget
    with closing(resources):
        if len(stages) > 1:  # aggregation needs half a second of imports, which can pass while replies are awaited
            resources.while_waiting = load_libraries
        if "answer" in stages:
            usages.append(answer(run, folder, resources))
            resources.save("answer", folder)
        if "judge" in stages:
            usages.append(judge(run, folder, resources))
            resources.save("judge", folder)
        elif (engine := resources.judge_engine) and (engine.usage.calls or engine.usage.faults):
            usages.append(checking := engine.usage + resources.judge_code.usage)
            folder.write_usage(JUDGE_CHECK, checking.record())
    if budget.too_small and not budget.charged and not run.allow_failed:
        raise UsageError(budget.too_small)
    return usages
