from argparse import Namespace
from collections import Counter

from memtrial.console import say
from memtrial.errors import DONE, UsageError
from memtrial.render import terminal
from memtrial.run_folder import find_runs
from memtrial.stages.tables import build_tables, write_tables


def main(options: Namespace) -> int:
    runs = find_runs(options.runs)
    if options.label and len(options.label) != len(runs):
        paths = ", ".join(str(run.path) for run in runs)
        raise UsageError(f"Give --label once for each of the {len(runs)} runs, in this order: {paths}.")
    uses = Counter(run.label for run in runs)
    for index, run in enumerate(runs):
        if options.label:
            run.label = options.label[index]
        elif uses[run.label] > 1:
            run.label = f"{run.path.resolve().parent.name}/{run.label}"
    columns = [column.strip().lower() for column in options.columns.split(",")] if options.columns else None
    tables = build_tables(runs, columns)
    write_tables(tables, options.out)
    terminal.show(tables["overall"])
    say(f"Wrote {', '.join(tables)} to {options.out}, as .md and .tex")
    return DONE
