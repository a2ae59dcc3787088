"""memtrial import"""

import re
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memtrial.cli.arguments import repeated_option
from memtrial.errors import DONE, UsageError
from memtrial.io.console import print_result, say

if TYPE_CHECKING:
    from memtrial.results.claims import Claim

EXAMPLE = "zep.json --out runs/zep"
_MAP = (
    "Which field is which, by name or in JMESPath. "
    "NAME is rows, prediction, verdict, id, question, gold, episode, category, context or run."
)


def command(
    words: Annotated[
        list[str],
        Argument(metavar="FILE", help="The files of one run. Add dataset=NAME or dataset.path=FILE if needed."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The run folder to write. Several runs get a subfolder each.")],
    columns: Annotated[list[str], repeated_option("--map", "NAME=COLUMN", _MAP)],
    claims: Annotated[list[str], repeated_option("--claim", "PERCENT[=SOURCE]", "A score stated outside the file.")],
    cutoff: Annotated[str | None, Option(metavar="NAME", help="One of a file's runs, such as Mem0's top_50.")] = None,
    no_dataset: Annotated[bool, Option("--no-dataset", help="Recount the rows alone, and download nothing.")] = False,
    system: Annotated[str | None, Option(metavar="NAME", help="The run's system, if you know it.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The run's model, if you know it.")] = None,
    prompt: Annotated[str | None, Option(metavar="NAME", help="The run's prompt, if you know it.")] = None,
    judge_model: Annotated[str | None, Option(metavar="NAME", help="The run's judge model, if you know it.")] = None,
    run_by: Annotated[str | None, Option(metavar="NAME", help="Who ran it, such as a rival of its vendor.")] = None,
    layout: Annotated[str | None, Option(metavar="NAME", help="A file of conf/layout, if none is recognised.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet to read, in a workbook.")] = None,
    save_layout: Annotated[str | None, Option(metavar="NAME", help="Save the mapping in conf/layout.")] = None,
) -> int:
    """Turn someone's result file into a run folder, and recount it."""
    from memtrial.importing import Reader, layouts, output
    from memtrial.importing.dataset_lookup import BenchmarksAtHand
    from memtrial.importing.recount import ImportOptions, import_run, run_folders
    from memtrial.results.run_folder import RunFolder
    from memtrial.tables import terminal

    dataset = [word for word in words if re.match(r"dataset[\w.]*=", word) and not Path(word).exists()]
    paths = [Path(word).expanduser() for word in words if word not in dataset]
    if not paths:
        raise UsageError("Name a result file to import.")
    if dataset and no_dataset:
        raise UsageError(f"{dataset[0]} would be ignored with --no-dataset.")
    if inside := [path for path in paths if path.resolve().parent == out.resolve()]:
        raise UsageError(f"{out} holds {inside[0].name}, which could be overwritten. Choose another folder.")
    named = {"system": system, "model": model, "prompt": prompt}
    settings = {group: {"name": name} for group, name in named.items() if name}
    settings |= {"judge": {"model": judge_model}} if judge_model else {}
    options = ImportOptions(
        dataset, not no_dataset, claims=list(map(_parse_claim, claims)), settings=settings, run_by=run_by
    )
    saved = layouts.OWN_LAYOUTS / f"{save_layout}.yaml"
    if save_layout and (saved.exists() or saved.parent != layouts.OWN_LAYOUTS):
        raise UsageError(f"--save-layout takes a name that is not in {layouts.OWN_LAYOUTS} yet, not {save_layout!r}.")
    flags = {**named, "judge-model": judge_model, "cutoff": cutoff, "sheet": sheet}
    flags |= {"run-by": run_by, "save-layout": save_layout, "out": str(out)}
    again = ["memtrial", "import", *words, *(["--no-dataset"] if no_dataset else [])]
    again += [word for claim in claims for word in ("--claim", claim)]
    again += [word for flag, value in flags.items() if value for word in (f"--{flag}", value)]
    reader = Reader(layouts.parse_mapping(columns), layout, BenchmarksAtHand(dataset, not no_dataset), again, sheet)
    runs = run_folders([file for path in paths for file in reader.read(path)], cutoff, out)
    for mapping in dict.fromkeys(reader.inferred):
        print_result(f"The layout is not a known one. It was read as:\n  {mapping}\n")
    for folder, files in runs.items():
        joined, run = import_run(files, folder, options), RunFolder(folder)
        terminal.tell(output.headline(run))
        if output.import_record(run).claims:
            terminal.show(output.claims(run))
        terminal.show(output.rows(run, joined.faults))
        say(f"Wrote {folder}")
    if save_layout:
        layouts.save_layout(reader.used[0], saved)
        say(f"Wrote {saved}")
    return DONE


def _parse_claim(typed: str) -> "Claim":
    from memtrial.results.claims import Claim

    found = re.fullmatch(r"\s*(\d{1,3}(?:[.,]\d+)?)\s*%?\s*(?:=(.+))?", typed)
    if not found or (percent := Decimal(found[1].replace(",", "."))) > 100:
        raise UsageError(f"--claim takes a score in percent and perhaps its source, as in 92.5=README, not {typed!r}.")
    return Claim(source=found[2] or "--claim", percent=percent, measure=None)
