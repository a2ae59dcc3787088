"""memtrial compare"""

import json
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from memtrial.errors import DONE, INCOMPLETE, MISMATCH, UsageError
from memtrial.io.console import print_result, say, warn

if TYPE_CHECKING:
    from memtrial.analysis.comparison import Comparison
    from memtrial.analysis.scored import Arm

EXAMPLE = "results/runs/bm25 HEAD~1:results/runs/bm25"


def command(
    names: Annotated[
        list[str], Argument(metavar="RUN", help="A run folder, a folder of them, or REV:RUN for one at a commit.")
    ],
    as_json: Annotated[
        bool, Option("--json", help="Print JSON. A difference is the first run minus the second.")
    ] = False,
    flips: Annotated[int, Option(metavar="N", help="Flipped questions to show each way.")] = 3,
    fail_if_worse: Annotated[
        bool,
        Option("--fail-if-worse", help="Exit 1 if the first run is significantly below another, or has a new leak."),
    ] = False,
    max_drop: Annotated[
        float | None,
        Option(metavar="POINTS", help="Exit 1 if the first run is more than this below another, or has a new leak."),
    ] = None,
    min_score: Annotated[
        float | None, Option(metavar="PERCENT", help="Exit 1 if the first run scores less than this.")
    ] = None,
    allow_different: Annotated[
        bool, Option("--allow-different", help="Let those checks take runs with another judge or other questions.")
    ] = False,
) -> int:
    """Compare runs question by question, on each dataset in turn."""
    from memtrial.analysis.comparison import compare, sides_of
    from memtrial.analysis.gate import Gate
    from memtrial.analysis.scored import arm_of, by_questions
    from memtrial.io.files import scratch_folder
    from memtrial.results.lookup import named_runs
    from memtrial.tables import captions, terminal

    if flips < 0:
        raise UsageError("--flips takes a count, from 0.")
    for flag, limit in (("--max-drop", max_drop), ("--min-score", min_score)):
        if limit is not None and (math.isnan(limit) or not 0 <= limit <= 100):
            raise UsageError(f"{flag} takes a number from 0 to 100.")
    gate = Gate(fail_if_worse, max_drop, min_score, allow_different)
    if allow_different and not gate.needs_other_side:
        raise UsageError("--allow-different would be ignored without --fail-if-worse or --max-drop.")
    alone_will_do = gate.is_set and not gate.needs_other_side
    with scratch_folder() as scratch:
        arms = [arm_of(run) for run in named_runs(names, scratch)]
        for arm in arms if gate.is_set else ():
            arm.runs[0].require_finished("to check")
        if len(arms) < 2 and not alone_will_do:
            raise UsageError(f"{arms[0].runs[0].path} is one run. Name another to compare it with.")
        if len(groups := by_questions(arms)) == len(arms) and not alone_will_do:
            groups = [arms]  # to pair the few questions that they share, or to say that there are none
        results = [compare(group) if group[1:] else None for group in groups]
        if gate.needs_other_side and not results[0]:
            raise UsageError(f"No other run has the questions of {arms[0].label}, so nothing can be held against it.")
        if gate.needs_other_side and any(result and not result.pair for result in results):
            raise UsageError("These are trials of one config, so the gate has nothing to hold them against.")
        for group in groups:
            gate.check_alike(sides_of(group))
        found, failures, unfinished = [], list[str](), []
        for group, result in zip(groups, results, strict=True):
            dataset = captions.dataset_of(group[0].runs[0])
            if groups[1:] and not as_json:
                terminal.tell(f"On {dataset}:")
            found.append({"dataset": dataset, **_show(group, result, as_json, flips)})
            if gate.is_set:
                sides = sides_of(group)
                failures += gate.failures(sides, result.better_than_first() if result else [])
                unfinished += [run.label for run in sides[0].runs if run.metrics.failed]
    if as_json:
        print_result(json.dumps({"datasets": found} if found[1:] else found[0], indent=2))
    if failures:
        say("\n".join(failures))
        return MISMATCH
    if unfinished:
        say(f"{unfinished[0]} is incomplete, and its failed questions could hide a drop. Finish it first.")
        return INCOMPLETE
    return DONE


def _show(group: Sequence["Arm"], result: "Comparison | None", as_json: bool, flips: int) -> dict[str, Any]:
    """Print the comparison of one dataset's runs, or else return it for --json."""
    from memtrial.diagnosis.classes import compare_classes
    from memtrial.diagnosis.output import moves_json, moves_table
    from memtrial.tables import captions, comparison, terminal
    from memtrial.tables.table import percent

    runs = [arm.runs[0] for arm in group]
    classes = compare_classes(*runs) if len(runs) == 2 else None
    cautions = list(comparison.cautions(result)) if result else []
    cautions += [
        f"{run.label} is a race that stopped when the gap looked large, so the interval and the test do not hold."
        for run in runs
        if result and run.metrics.stopped_early
    ]
    caveats = captions.subset_notes(runs) + captions.caveats(runs)
    if as_json:
        for caution in cautions:
            warn(caution)
        alone = {"runs": [runs[0].label], "score": runs[0].metrics.score}
        moved = moves_json(classes) if classes else {}
        return {**(result.as_json() if result else alone), **moved, "warnings": cautions + caveats}
    if result:
        terminal.tell(*comparison.verdict(result))
        for caution in cautions:
            terminal.tell(f"Warning: {caution}")
        for table in comparison.tables(result):
            terminal.show(table)
        if classes and (classes.a.classes or classes.b.classes):
            terminal.show(moves_table(classes))
        if result.pair and not result.ranking:
            comparison.show_flips(result.pair, flips, runs)
    else:
        terminal.tell(f"{runs[0].label} scores {percent(runs[0].metrics.score)}. No other run has its questions.")
    if caveats:
        terminal.tell(*caveats)
    return {}
