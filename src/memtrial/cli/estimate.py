"""memtrial estimate"""

import json
import re
import shlex
from typing import TYPE_CHECKING, Annotated

from typer import Option

from memtrial.cli.arguments import overrides_argument
from memtrial.errors import DONE
from memtrial.io.console import print_result

if TYPE_CHECKING:
    from memtrial.config.run import Run

EXAMPLE = "dataset=locomo model=gpt-6-luna"
_NEEDLESSLY_QUOTED = re.compile(r"^'(?!(?:null|true|false|inf|nan)')([a-z][\w.:/-]*)'$", re.IGNORECASE)


def command(
    overrides: Annotated[list[str], overrides_argument("A run or a sweep. With none, the study in params.yaml.")],
    multirun: Annotated[bool, Option("-m", "--multirun", help="Accepted as in `run`; KEY=A,B is enough.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> int:
    """Count the calls, tokens and dollars that a run would take."""
    from memtrial.config.compose import Composer
    from memtrial.config.overrides import from_arguments
    from memtrial.pipeline.estimate import estimate, unknowns
    from memtrial.pipeline.jobs import NO_REPLY_FILES
    from memtrial.project.stages import study_work

    if overrides:
        runs = [(job.run, NO_REPLY_FILES) for job in Composer().sweep(from_arguments(overrides, sweep=True))]
    else:
        runs = study_work()
    for run, _ in runs:
        run.check()
    cost = estimate(runs)
    known = {name: None if cost.unpriced else round(getattr(cost, name), 6) for name in ("low", "expected", "high")}
    pilot = None
    if cost.agent_pending:
        first = next(run for run, files in runs if run.system.outside and estimate([(run, files)]).agent_pending)
        pilot = _pilot(overrides or _overrides_in_study(first), first, sweep=bool(overrides) and len(runs) > 1)
    if as_json:
        counts = {"calls": cost.calls, "cached_calls": cost.cached_calls, "prompt_tokens": cost.prompt_tokens}
        amounts = {"dollars": dict.fromkeys(known), "dollars_without_system": known, "pilot": pilot}
        print_result(
            json.dumps({**counts, **(amounts if pilot else {"dollars": known}), "unknown": unknowns(cost)}, indent=2)
        )
        return DONE
    whose = " by the model and judge" if pilot else ""
    print_result(f"Calls          {cost.calls:,}{whose}, besides {cost.cached_calls:,} that are cached")
    print_result(f"Prompt tokens  {cost.prompt_tokens:,}")
    if pilot:
        print_result("Dollars        unknown: the system's own calls cannot be known in advance")
        print_result(f"\nTo find out, run a pilot of one episode, whose calls the whole run then replays:\n  {pilot}")
        if cost.calls and not cost.unpriced:
            print_result(f"\nThe model and judge alone come to {cost.span}.")
    else:
        print_result(f"Dollars        {'unknown' if cost.unpriced else cost.span}")
    if unknown := unknowns(cost):
        print_result("\n- ".join(["\nNot known in advance:", *unknown]))
    return DONE


def _overrides_in_study(run: "Run") -> list[str]:
    """Return the overrides of the run or job in params.yaml that gives the same answers."""
    from memtrial.config.overrides import from_mapping
    from memtrial.project.params import Params

    params, wanted = Params(from_data_file=False), run.answer_settings()
    for name, entry in params.runs.items():
        if not params.sources("run", name) and params.run(name).answer_settings() == wanted:
            return from_mapping(entry)
    jobs = (job for name in params.sweeps for job in params.jobs(name))
    return next(job.overrides for job in jobs if job.run.answer_settings() == wanted)


def _pilot(overrides: list[str], run: "Run", *, sweep: bool) -> str:
    """Return the command that runs the first episode only."""
    from memtrial.io.secret_options import holds_secret

    words = ["-m"] if sweep else []
    for key, _, value in (each.partition("=") for each in overrides):
        if key not in ("shard", "shards", "out"):
            shown = "KEY" if holds_secret(key, value.strip("'")) else _NEEDLESSLY_QUOTED.sub(r"\1", value)
            words.append(f"{key}={shown}".removesuffix("="))
    shards = len({entry.episode for entry in run.dataset.chosen})
    budget = [] if run.budget is not None else ["budget=1"]
    return shlex.join(["memtrial", "run", *words, "shard=0", f"shards={shards}", *budget])
