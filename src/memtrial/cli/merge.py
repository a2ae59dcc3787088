from argparse import Namespace

from memtrial.errors import DONE, INCOMPLETE
from memtrial.render import run_tables, terminal
from memtrial.run_folder import RunFolder, find_runs
from memtrial.stages.merge import merge


def main(options: Namespace) -> int:
    merge(find_runs(options.runs), options.out)
    whole = RunFolder(options.out)
    terminal.show(run_tables.overall([whole], run_tables.BRIEF))
    return DONE if whole.metrics["complete"] else INCOMPLETE
