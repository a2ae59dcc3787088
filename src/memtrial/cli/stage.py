from argparse import Namespace

from memtrial.errors import DONE, UsageError
from memtrial.render import run_tables, terminal
from memtrial.stages import pipeline

_OF_ONE_RUN = ("answer", "judge", "aggregate")


def main(options: Namespace) -> int:
    if (options.stage in _OF_ONE_RUN) != (options.name is not None):
        raise UsageError(f"The stages {', '.join(_OF_ONE_RUN)} take the name of a run, and the others take none.")
    if options.stage == "show":
        terminal.show(run_tables.overall(pipeline.study_runs()))
    else:
        getattr(pipeline, options.stage)(*filter(None, [options.name]))
    return DONE
