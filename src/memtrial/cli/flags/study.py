"""Commands of a DVC study."""

from memtrial.cli.flags.common import Command


def add(command: Command) -> None:
    stage = command("stage", "run one stage of dvc.yaml, or show the study's table", "show")
    stage.add_argument("stage", choices=("data", "compose", "answer", "judge", "aggregate", "tables", "show"))
    stage.add_argument("name", metavar="RUN", nargs="?", help="a run of params.yaml")
