"""Reads the command line. It imports nothing heavy."""

import argparse

from memtrial import __version__
from memtrial.cli.flags import examining, results, running, study, systems

_STATUSES = """exit status: 0 done and complete; 1 a check found a mismatch; 2 bad usage or input,
nothing spent; 3 incomplete, and the same command resumes"""


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="memtrial",
        description="Runs memory benchmarks, judges the answers and says how sure each number is.",
        epilog=f"example:\n  memtrial run system=bm25\n\n{_STATUSES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"memtrial {__version__}")
    subcommands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        return subcommands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  memtrial {name} {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    for subject in (running, systems, results, examining, study):
        subject.add(command)

    # argparse cannot take positionals on both sides of a flag, as in `run a=1 -m b=2,3`.
    options, rest = parser.parse_known_args(arguments)
    if rest and (not hasattr(options, "overrides") or any(word.startswith("-") for word in rest)):
        subcommands.choices[options.command].error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        options.overrides += rest
    return options
