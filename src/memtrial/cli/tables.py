from argparse import Namespace

from memtrial.console import say
from memtrial.errors import DONE
from memtrial.render import terminal
from memtrial.run_folder import find_runs
from memtrial.stages.naming import label_apart, relabel
from memtrial.stages.tables import build_tables, with_baseline, write_tables


def main(options: Namespace) -> int:
    runs = find_runs(options.runs)
    label_apart(runs)
    relabel(runs, options.label)
    columns = [column.strip().lower() for column in options.columns.split(",")] if options.columns else None
    tables = build_tables(runs, columns)
    if options.baseline:
        tables |= with_baseline(tables, runs, options.baseline)
    write_tables(tables, options.out)
    terminal.show(tables["overall"])
    say(f"Wrote {', '.join(tables)} to {options.out}, as .md and .tex")
    return DONE
