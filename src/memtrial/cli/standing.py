"""memtrial standing"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from memtrial.errors import DONE, IncompleteError, UsageError
from memtrial.io.console import say

EXAMPLE = "outputs/mine budget=3 --out outputs/standing"
_SETTINGS = "Such as budget=3, judge.repeats=1 or dataset.sample=300. With judge=NAME, RUN is judged again too."
_SYSTEMS = "Only these systems or runs, and the plain baselines."
_STUDY = "The study that lists the public runs. Default: the bundled one for RUN's data."


def command(
    name: Annotated[str, Argument(metavar="RUN", help="A run folder, or REV:RUN for one at a commit.")],
    settings: Annotated[list[str], Argument(metavar="KEY=VALUE", default_factory=list, help=_SETTINGS)],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")] = Path("outputs/standing"),
    systems: Annotated[str | None, Option(metavar="A,B", help=_SYSTEMS)] = None,
    study: Annotated[str | None, Option(metavar="NAME", help=_STUDY)] = None,
    estimate: Annotated[bool, Option("--estimate", help="Say what the judging would cost, and stop.")] = False,
) -> int:
    """Rank a run among the public runs of its benchmark, all under its judge."""
    from memtrial.audit.rejudging import cost_of, run_judges
    from memtrial.io.files import scratch_folder
    from memtrial.results.lookup import named_runs
    from memtrial.studies.standing import output, planning, result
    from memtrial.tables import terminal

    with scratch_folder() as scratch:
        if len(runs := named_runs([name], scratch)) > 1:
            raise UsageError(f"{name} holds {len(runs)} runs. Name one, such as {runs[0].path}.")
        runs[0].require_finished("to rank")
        output.check_folder(out, runs[0])
        chosen = [system.strip() for system in systems.split(",")] if systems else []
        plan = planning.plan(runs[0], settings, study, chosen, out, scratch)
        (terminal.tell if estimate else say)(cost_of(plan.judgings))
        if estimate:
            return DONE
        complete = run_judges(plan.judgings)
        output.clear(plan, out)
        if not complete:
            raise IncompleteError("Some answers got no verdict. The same command goes on, and pays for nothing twice.")
        rows, shifts = result.ranked(plan), result.shifts(plan)
        output.write(plan, rows, shifts, out)
        terminal.tell(*output.sentences(plan, rows, shifts))
        terminal.show(output.tables(plan, rows, shifts)[0])
    say(f"Wrote the tables, methods.md, references.bib and report.html to {out}")
    return DONE
