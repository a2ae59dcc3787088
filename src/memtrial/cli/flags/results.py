"""Commands that work on run folders."""

from pathlib import Path

from memtrial.cli.flags.common import Command, add_runs


def add(command: Command) -> None:
    tables = command("tables", "write markdown and LaTeX tables of run folders", "results/runs --out outputs/tables")
    add_runs(tables, "DIR")
    tables.add_argument("--label", action="append", default=[], help="a row's name; once for each run, in order")
    tables.add_argument("--columns", metavar="A,B", help="of the overall table, such as run,score,interval,n")
    tables.add_argument("--baseline", metavar="RUN", type=Path, help="adds each run's paired difference from this one")

    add_runs(command("merge", "join the shards of one run", "outputs/shards --out outputs/whole"), "DIR")

    export = command("export", "write a run in an outside format", "results/runs/bm25 --format csv --out bm25.csv")
    export.add_argument("run", metavar="RUN", type=Path, help="a run folder")
    export.add_argument("--format", required=True, help="answer_results, csv, eval_results or masbench")
    export.add_argument("--out", metavar="FILE", type=Path, required=True)

    verify = command("verify", "check every SHA256SUMS, and the published hashes", "results")
    verify.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path(), help="default: here")
