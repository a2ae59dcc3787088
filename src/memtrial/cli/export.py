"""memtrial export"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from memtrial.errors import DONE, UsageError
from memtrial.io.console import say, warn

EXAMPLE = "results/runs/bm25 --format csv --out bm25.csv"


def command(
    path: Annotated[Path, Argument(metavar="RUN", help="A run folder.")],
    format: Annotated[str, Option(metavar="NAME", help="answer_results, csv, eval_results or masbench.")],
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
) -> int:
    """Write a run in an outside format."""
    from memtrial.formats import find_format
    from memtrial.io.sums import SUMS
    from memtrial.results.run_folder import RunFolder
    from memtrial.results.verify import require_intact
    from memtrial.tables.captions import label_of, shortfall

    exporter, run = find_format(format), RunFolder(path)
    require_intact(run)
    if out.is_dir():
        raise UsageError(f"--out names the file to write, and {out} is a folder.")
    if out.resolve() in {(run.path / own).resolve() for own in (*run.sums, SUMS)}:
        raise UsageError(f"{out} is part of the run. Choose another file.")
    exporter.export(run, out)
    if not run.metrics.complete:
        warn(shortfall(run))
    if run.metrics.stopped_early:
        warn(f"{label_of(run)} holds only the questions that were asked.")
    say(f"Wrote {out}")
    return DONE
