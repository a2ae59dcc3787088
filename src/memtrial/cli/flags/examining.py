"""Commands that ask whether a score is real.

Their positionals are stored as `overrides`, the one list that the parser lets stand on both sides of a flag.
"""

from pathlib import Path

from memtrial.cli.flags.common import Command


def add(command: Command) -> None:
    _import(command)
    _compare(command)
    _audit(command)


def _import(command: Command) -> None:
    parser = command(
        "import", "turn someone's result file into a run folder, and recount it", "zep.json --out runs/zep"
    )
    parser.add_argument(
        "overrides",
        metavar="FILE",
        nargs="+",
        help="the files of one run; add dataset=NAME or dataset.path=FILE if need be",
    )
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="several cutoffs get a subfolder each")
    parser.add_argument(
        "--map",
        metavar="NAME=COLUMN",
        action="append",
        default=[],
        help="for any other table; NAME is prediction, verdict, id, question, gold, episode or category",
    )
    parser.add_argument("--cutoff", help="one of a Mem0 file's cutoffs, such as top_50")
    parser.add_argument(
        "--claim", metavar="PERCENT[=SOURCE]", action="append", default=[], help="a score stated outside the file"
    )
    parser.add_argument("--no-dataset", action="store_true", help="recount the rows alone, and download nothing")
    for name in ("system", "model", "prompt", "judge-model"):
        parser.add_argument(f"--{name}", metavar="NAME", help=f"the run's {name.replace('-', ' ')}, if you know it")


def _compare(command: Command) -> None:
    parser = command("compare", "compare runs question by question", "results/runs/bm25 HEAD~1:results/runs/bm25")
    parser.add_argument(
        "overrides", metavar="RUN", nargs="+", help="a run folder, a folder of them, or REV:RUN for one at a commit"
    )
    parser.add_argument("--json", action="store_true", help="print JSON; a difference is the first minus the second")
    parser.add_argument("--flips", metavar="N", type=int, default=3, help="flipped questions to show each way (3)")
    parser.add_argument(
        "--fail-if-worse", action="store_true", help="exit 1 if the first run is significantly below another"
    )


def _audit(command: Command) -> None:
    parser = command("audit", "show what could make a score misleading", "results/runs/bm25 --against results/runs")
    parser.add_argument(
        "overrides",
        metavar="RUN",
        nargs="*",
        help="a run folder, or a folder of them; --calibrate and --rejudge also take KEY=VALUE, such as judge=strict",
    )
    parser.add_argument("--against", metavar="RUN", action="append", default=[], help="such as a control")
    parser.add_argument("--json", action="store_true", help="print JSON")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--calibrate",
        action="store_true",
        help="a judge's error rates; with no judge=, those of the published verdicts",
    )
    mode.add_argument(
        "--rejudge",
        action="store_true",
        help="judge the runs again with each of judge=A,B, and see if the ranking holds",
    )
    mode.add_argument("--sample", metavar="N", type=int, help="write N answers to --out, for a person to label")
    mode.add_argument("--labels", metavar="FILE", type=Path, help="read that sheet back, and correct the score")
    parser.add_argument("--seed", type=int, help="of --sample (0)")
    parser.add_argument("--estimate", action="store_true", help="say what the judging would cost, and stop")
    parser.add_argument("--out", metavar="PATH", type=Path, help="the sheet, or a folder for the runs that are judged")
