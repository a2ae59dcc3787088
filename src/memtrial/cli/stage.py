from argparse import Namespace

from memtrial.errors import DONE, UsageError
from memtrial.render import terminal
from memtrial.stages import pipeline
from memtrial.stages.tables import build_tables

_OF_ONE_RUN = ("answer", "judge", "aggregate")


def main(options: Namespace) -> int:
    if (options.stage in _OF_ONE_RUN) != (options.name is not None):
        raise UsageError(f"The stages {', '.join(_OF_ONE_RUN)} take the name of a run, and the others take none.")
    if options.stage == "show":
        terminal.show(build_tables(pipeline.study_runs())["overall"])
    else:
        getattr(pipeline, options.stage)(*filter(None, [options.name]))
    return DONE
