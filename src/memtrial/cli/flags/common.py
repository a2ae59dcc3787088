"""Arguments that several subcommands take."""

import argparse
from collections.abc import Callable
from pathlib import Path

Command = Callable[[str, str, str], argparse.ArgumentParser]  # adds one, given its name, summary and example
_GROUPS = "Hydra overrides; the groups are dataset, system, model, prompt, judge, provider and experiment"


def add_overrides(parser: argparse.ArgumentParser, meaning: str = _GROUPS) -> None:
    parser.add_argument("overrides", metavar="KEY=VALUE", nargs="*", help=meaning)


def add_runs(parser: argparse.ArgumentParser, out: str) -> None:
    parser.add_argument("runs", metavar="RUN", type=Path, nargs="+", help="a run folder, or a folder of them")
    parser.add_argument("--out", metavar=out, type=Path, required=True)
