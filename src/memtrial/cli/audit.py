"""memtrial audit"""

import json
import re
import shlex
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memtrial.cli.arguments import repeated_option
from memtrial.errors import DONE, INCOMPLETE, UsageError
from memtrial.io.console import counted, print_result, say, warn

if TYPE_CHECKING:
    from memtrial.results.run_folder import RunFolder
    from memtrial.tables.table import Table

EXAMPLE = "results/runs/bm25 --against results/runs"
_RUN = "A run folder, or a folder of them. --calibrate and --rejudge also take KEY=VALUE, such as judge=strict."
_CALIBRATE = "Measure a judge's error rates: on LoCoMo, or against people's labels with dataset=evouna."
_EVOUNA = "dataset=evouna"
_REJUDGE = "Judge the runs again with each of judge=A,B, and see if the ranking holds."


def command(
    words: Annotated[list[str], Argument(metavar="RUN", default_factory=list, show_default=False, help=_RUN)],
    against: Annotated[list[str], repeated_option("--against", "RUN", "A run to set them against, such as a control.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    calibrate: Annotated[bool, Option("--calibrate", help=_CALIBRATE)] = False,
    rejudge: Annotated[bool, Option("--rejudge", help=_REJUDGE)] = False,
    sample: Annotated[int | None, Option(metavar="N", help="Write N answers to --out, for a person to label.")] = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Read that sheet back, and correct the score.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="The seed of --sample. Default: 0.")] = None,
    estimate: Annotated[bool, Option("--estimate", help="Say what the judging would cost, and stop.")] = False,
    out: Annotated[Path | None, Option(metavar="PATH", help="The sheet, or a folder for the judged runs.")] = None,
) -> int:
    """Show what could make a score misleading."""
    from memtrial.io.files import scratch_folder
    from memtrial.results.lookup import named_runs

    settings = [word for word in words if re.match(r"[+~]*[\w.@]+=", word) and not Path(word).exists()]
    names = [word for word in words if word not in settings]
    judging, sampling = calibrate or rejudge, sample is not None
    if calibrate + rejudge + sampling + (labels is not None) > 1:
        raise UsageError("Give only one of --calibrate, --rejudge, --sample and --labels.")
    if not names and not calibrate:
        raise UsageError("Name a run folder to audit.")
    if settings and not judging:
        raise UsageError(f"{settings[0]} is no folder, and a setting needs --calibrate or --rejudge.")
    if (rejudge or settings) and not any(word.startswith(("judge=", "experiment=")) for word in settings):
        raise UsageError("Name the judges, as in judge=locomo,strict.")
    if sample is not None and (sample < 1 or not out):
        raise UsageError("--sample takes a number of answers, and needs --out FILE.csv.")
    ignored = {
        "--seed": seed is not None and not sampling,
        "--estimate": estimate and not settings,
        "--out": out and not (settings or sampling),
        "--json": as_json and (sampling or estimate),
        "RUN": names and calibrate and as_json,
        "--against": against and (judging or sampling or labels),
    }
    if flags := [flag for flag, unused in ignored.items() if unused]:
        raise UsageError(f"{flags[0]} would be ignored here. See memtrial audit --help.")

    with scratch_folder() as scratch:
        runs = named_runs(names, scratch)
        if calibrate:
            _print_findings(runs, [], as_json=False)
            if _EVOUNA in settings:
                return _against_people([word for word in settings if word != _EVOUNA], scratch, out, estimate, as_json)
            return _calibrate(settings, scratch, out or scratch / "judged", estimate, as_json)
        if rejudge:
            return _rejudge(runs, settings, out, estimate, as_json)
        if (sampling or labels) and len(runs) > 1:
            raise UsageError("A sheet of labels is for one run. Name one.")
        if sample and out:
            _write_sheet(runs[0], sample, seed or 0, out)
        elif labels:
            _read_sheet(runs[0], labels, as_json)
        else:
            _print_findings(runs, named_runs(against, scratch / "against"), as_json)
    return DONE


def _print_findings(runs: list["RunFolder"], others: list["RunFolder"], as_json: bool) -> None:
    from memtrial.audit import output
    from memtrial.audit.findings import audit_runs
    from memtrial.tables import terminal

    found = audit_runs(runs, others)
    if as_json:
        print_result(json.dumps({run.label: list(map(asdict, found[run])) for run in found}, indent=2))
        return
    for run, findings in found.items():
        terminal.tell(output.headline(run, findings))
        output.show_findings(run, findings)


def _calibrate(settings: list[str], scratch: Path, out: Path, only_estimate: bool, as_json: bool) -> int:
    from memtrial.audit import output, rejudging

    probes = rejudging.probes(scratch)
    judgings, complete = [], True
    if settings:
        judgings = rejudging.plan(probes, settings, out)
        _print_cost(rejudging.cost_of(judgings), only_estimate)
        if only_estimate:
            return DONE
        complete = rejudging.run_judges(judgings)
    else:
        say("These are published verdicts, recounted. To put a judge to the same test, add judge=NAME.")
    rates = rejudging.error_rates_by_judge(probes, judgings)
    _print(
        rates, [output.calibration_sentence(*entry) for entry in rates.items()], [output.calibration(rates)], as_json
    )
    return DONE if complete else _incomplete()


def _against_people(settings: list[str], scratch: Path, out: Path | None, only_estimate: bool, as_json: bool) -> int:
    from memtrial.audit import people, rejudging
    from memtrial.tables.build import write_tables

    labelled = people.labelled_answers(scratch / "answers")
    judgings = people.plan_judging(labelled, settings, out or scratch / "judged")
    _print_cost(rejudging.cost_of(judgings), only_estimate)
    if only_estimate:
        return DONE
    complete = rejudging.run_judges(judgings)
    errors = {judging.judge: people.errors_by_length(labelled, judging.folder) for judging in judgings}
    table = people.table(errors)
    if out:
        write_tables({table.name: table}, out)
    _print(errors, [people.sentence(judge, found[people.ALL]) for judge, found in errors.items()], [table], as_json)
    return DONE if complete else _incomplete()


def _rejudge(runs: list["RunFolder"], settings: list[str], out: Path | None, only_estimate: bool, as_json: bool) -> int:
    from memtrial.audit import output, rejudging
    from memtrial.pipeline.sweep import OUTPUTS

    out = out or OUTPUTS / "rejudged"
    judgings = rejudging.plan_ranking(runs, settings, out)
    _print_cost(rejudging.cost_of(judgings), only_estimate)
    if only_estimate:
        return DONE
    if not rejudging.run_judges(judgings):
        return _incomplete()
    result = rejudging.ranking_by_judge(runs, judgings)
    _print(result, output.rejudged_sentences(result), output.rejudged(result), as_json)
    say(f"The judged runs are in {out}")
    return DONE


def _write_sheet(run: "RunFolder", size: int, seed: int, sheet: Path) -> None:
    from memtrial.audit import label_sheet

    count = label_sheet.write_sheet(label_sheet.judged_arm(run), size, seed, sheet)
    say(f"Wrote {counted(count, 'answer')} to {sheet}. Put correct or wrong in the column `label`, then run:")
    say(f"  memtrial audit {shlex.quote(str(run.path))} --labels {shlex.quote(str(sheet))}")


def _read_sheet(run: "RunFolder", sheet: Path, as_json: bool) -> None:
    from memtrial.audit import agreement, label_sheet, output

    arm = label_sheet.judged_arm(run)
    labels, blank = label_sheet.read_sheet(arm, sheet)
    if blank:
        warn(f"{counted(blank, 'row')} with no label left out. Skipping the hard ones would bias the result.")
    result = agreement.corrected_score(arm, labels)
    _print(result, output.labelled_sentences(run.label, result), [output.labelled(result)], as_json)


def _print_cost(cost: str, as_result: bool) -> None:
    from memtrial.tables import terminal

    (terminal.tell if as_result else say)(cost)


def _print(result: object, sentences: Iterable[str], tables: Iterable["Table"], as_json: bool) -> None:
    from pydantic_core import to_jsonable_python

    from memtrial.tables import terminal

    if as_json:
        print_result(json.dumps(to_jsonable_python(result), indent=2))
        return
    terminal.tell(*sentences)
    for table in tables:
        terminal.show(table)


def _incomplete() -> int:
    say("Some answers got no verdict. The same command retries those, and pays for nothing twice.")
    return INCOMPLETE
