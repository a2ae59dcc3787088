"""memtrial reproduce"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from memtrial.errors import DONE, MISMATCH
from memtrial.io.console import print_result, say

EXAMPLE = "locomo-full-context"


def command(
    name: Annotated[
        str,
        Argument(
            metavar="STUDY",
            help="locomo-full-context, locomo-baselines, locomo-probes, locomo-field, longmemeval-field, masbench, "
            "vendor-claims, or another of conf/study.",
        ),
    ],
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: results/STUDY.")] = None,
    or_committed: Annotated[
        bool, Option("--or-committed", help="Show the committed table if the inputs are not available.")
    ] = False,
) -> int:
    """Rebuild a study from its pinned inputs."""
    from memtrial.pins import UnavailableError
    from memtrial.results.published import FieldStudy, load_study
    from memtrial.results.verify import State, verify_folder
    from memtrial.studies.reproduce import reproduce, study_tables
    from memtrial.tables import terminal

    study = load_study(name)
    out = out or Path("results", name)
    try:
        tables = reproduce(name, study, out)
    except UnavailableError as error:
        if not or_committed or not out.is_dir():
            raise
        print_result(f"{name} is shown as committed, not rebuilt: its pinned files cannot be had.")
        say(str(error))
        terminal.show(study_tables(study, out)["overall"])
        return DONE
    findings = [finding for label in study.runs for finding in verify_folder(out / label)]
    mismatches = [finding for finding in findings if finding.state is State.MISMATCH]
    for finding in mismatches:
        print_result(f"MISMATCH {finding.path}: {finding.detail}")
    if published := sum(finding.state is State.PUBLISHED for finding in findings):
        print_result(f"Published hashes that match: {published}. `memtrial verify {out}` lists them.")
    say(f"Wrote the tables, with their notes, to {out} as markdown and LaTeX.\n")
    terminal.show(tables["overall"])
    if isinstance(study, FieldStudy) and "claims" in tables:
        terminal.show(tables["claims"])
    if mismatches:
        say("error: a result does not match its published hash. See MISMATCH above.")
    return MISMATCH if mismatches else DONE
