"""memtrial check"""

from contextlib import ExitStack
from typing import Annotated

from memtrial.cli.arguments import overrides_argument
from memtrial.errors import DONE, MISMATCH, UsageError
from memtrial.io.console import print_result

EXAMPLE = "system=bm25"


def command(
    overrides: Annotated[
        list[str], overrides_argument("The system, and any model, provider and budget, as for `run`.")
    ],
) -> int:
    """Try a memory system quickly, before paying for a run."""
    from memtrial.check.properties import check_system
    from memtrial.config.compose import Composer
    from memtrial.config.overrides import from_arguments

    if not overrides:
        raise UsageError("Name the system to check, as in `memtrial check system=bm25`.")
    run = Composer().run(from_arguments(overrides, sweep=False))
    status = DONE
    with ExitStack() as stack:
        for verdict in check_system(run, stack):
            if verdict.fault:
                status = MISMATCH
                print_result(f"FAIL  {verdict.property}: {' '.join(verdict.fault.split())}")
            else:
                print_result(f"{'ok  ' if verdict.tested else 'skip'}  {verdict.property}")
    return status
