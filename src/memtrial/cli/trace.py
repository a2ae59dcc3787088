"""memtrial trace"""

import json
from typing import Annotated

from typer import Argument, Option

from memtrial.errors import DONE, UsageError
from memtrial.io.console import print_result

EXAMPLE = "outputs/mine conv-26_qa0"


def command(
    name: Annotated[str, Argument(metavar="RUN", help="A run folder, or REV:RUN for one at a commit.")],
    id: Annotated[str, Argument(metavar="ID", help="A question's id, or an episode's for its ingestion.")],
    full: Annotated[bool, Option("--full", help="Show long texts whole.")] = False,
    episode: Annotated[bool, Option("--episode", help="Take ID as an episode's, if a question has it too.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every text whole.")] = False,
) -> int:
    """Show the calls, the context and the verdicts behind one answer."""
    from memtrial.io.files import scratch_folder
    from memtrial.results.lookup import named_runs
    from memtrial.results.run_folder import REPLIES
    from memtrial.trace.output import Printer
    from memtrial.trace.story import story

    with scratch_folder() as scratch:
        run, *others = named_runs([name], scratch, also=REPLIES)
        if others:
            raise UsageError(f"{name} holds {len(others) + 1} runs. Name one, such as {run.path}.")
        found = story(run, id, episode=episode)
        print_result(json.dumps(found, indent=2) if as_json else "\n".join(Printer(run, full=full).lines(found)))
    return DONE
