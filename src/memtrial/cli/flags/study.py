"""Commands of a DVC study."""

from pathlib import Path

from memtrial.cli.flags.common import Command

_STAGES = ("data", "compose", "answer", "judge", "aggregate", "tables", "report", "show")


def add(command: Command) -> None:
    report = command("report", "write one HTML page on run folders", "results/runs --out outputs/report.html")
    report.add_argument(
        "runs", metavar="RUN", type=Path, nargs="+", help="a run folder, a folder of them, or REV:RUN at a commit"
    )
    report.add_argument("--out", metavar="FILE", type=Path, required=True, help="the page to write, ending in .html")
    report.add_argument("--figures", metavar="DIR", type=Path, help="also write each figure there, as SVG and PDF")
    report.add_argument("--baseline", metavar="RUN", help="the run to take differences from; default: the best")
    report.add_argument("--label", action="append", default=[], help="a run's name; once for each run, in order")
    report.add_argument("--title", help="the page's heading")
    report.add_argument(
        "--no-questions", dest="questions", action="store_false", help="leave out every question, answer and passage"
    )

    init = command("init", "start a study of your own, with an example agent and dataset", "my-study")
    init.add_argument("folder", metavar="DIR", type=Path, help="a new folder, or an existing git repository")

    stage = command("stage", "run one stage of dvc.yaml, or show the study's table", "show")
    stage.add_argument("stage", choices=_STAGES)
    stage.add_argument("name", metavar="RUN", nargs="?", help="a run of params.yaml")
