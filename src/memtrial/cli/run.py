"""memtrial run"""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from memtrial.cli.arguments import Overrides
from memtrial.errors import DONE, UsageError
from memtrial.io.console import print_result, say, warn

if TYPE_CHECKING:
    from memtrial.pipeline.runs import Finished

EXAMPLE = "-m system=none,bm25 out=outputs/try"


def command(
    overrides: Overrides,
    multirun: Annotated[bool, Option("-m", "--multirun", help="Run every combination of KEY=A,B.")] = False,
    cfg: Annotated[bool, Option("--cfg", help="Print the composed config, and run nothing.")] = False,
) -> int:
    """Answer, judge and aggregate one config, or a sweep."""
    from memtrial.config.compose import Composer
    from memtrial.config.overrides import from_arguments
    from memtrial.io.files import yaml_text
    from memtrial.io.secret_options import public_settings
    from memtrial.pipeline.runs import run_one, run_sweep

    if cfg and {"hydra", "all"} & set(overrides):
        raise UsageError("--cfg shows the job's config only. Use `--cfg job`, or just `--cfg`.")
    if cfg and "job" in overrides:  # as a Hydra app takes it
        overrides.remove("job")
    composer = Composer()
    overrides = from_arguments(overrides, multirun)
    if cfg:
        print_result(yaml_text(public_settings(composer.resolved(overrides))).removesuffix("\n"))
        return DONE
    if multirun:
        return print_summary(run_sweep(composer, overrides))
    if composer.names_a_grid(overrides):
        raise UsageError("This experiment is a grid of runs. Use `memtrial run -m`.")
    if any(override.lstrip("+").startswith("hydra") for override in overrides):
        raise UsageError("Hydra's own settings would be ignored without -m. The run folder is set by out=DIR.")
    return print_summary(run_one(composer.run(overrides)))


def print_summary(finished: "Finished") -> int:
    """Print the scores, the bill and what is missing, and return the exit status."""
    from memtrial.analysis.doubts import input_doubts
    from memtrial.llm.money import bill
    from memtrial.tables import decision, scores, terminal

    if folders := [folder for _, folder in finished.written]:
        columns: tuple[str, ...] = (*scores.BRIEF, *scores.extra_columns(folders), "context_tokens")
        decisions = decision.decision_tables(folders, timed=True)
        if decisions:  # which show the costs
            columns += ("leaks",)
        if any(folder.metrics.lengths.mean_tool_calls for folder in folders):
            columns += ("tool_calls",)
        elif outside := [folder.usage["system"] for folder in folders if "system" in folder.usage]:
            metered = any(system["metered"] for system in outside)
            columns += ("costs",) if metered else ("query_dollars", "latency_p50", "latency_p95")
        for table in (scores.overall(folders, columns), *decisions):
            terminal.show(table)
    for folder in folders:
        for _, clause in input_doubts(folder.metrics):
            warn(f"in {folder.label}, {clause}.")
    if finished.incomplete:
        say(f"Incomplete. The same command {finished.retry}.")
    if any(run.endpoints for run, _ in finished.written) or any(u.calls or u.cache_hits for u in finished.usages):
        say(bill(finished.usages))
    if finished.lost:
        say(f"error: these jobs left no result: {'; '.join(finished.lost)}")
    return finished.status
