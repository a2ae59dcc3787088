"""The flags and help of every subcommand. It imports nothing heavy."""

import argparse
from pathlib import Path

from memtrial import __version__

_STATUSES = """exit status: 0 done and complete; 1 a check found a mismatch; 2 bad usage or input,
nothing spent; 3 incomplete, and the same command resumes"""
_GROUPS = "Hydra overrides; the groups are dataset, system, model, prompt, judge, provider and experiment"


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

    run = command("run", "answer, judge and aggregate one config, or a sweep", "-m system=none,bm25 out=outputs/try")
    _overrides(run)
    run.add_argument("-m", "--multirun", action="store_true", help="run every combination of KEY=A,B")
    run.add_argument("--cfg", action="store_true", help="print the composed config, and run nothing")

    _published_flags(
        command(
            "full-context",
            "run LoCoMo with the flags of the published fc_eval.py",
            "--answer-model gpt-4o-mini --limit 20 --output-dir outputs/fc",
        )
    )

    estimate = command("estimate", "count the calls, tokens and dollars to come", "dataset=locomo model=gpt-4o-mini")
    _overrides(estimate, "a run or a sweep; with none, the study in params.yaml")
    estimate.add_argument("-m", "--multirun", action="store_true", help="accepted as in `run`; KEY=A,B is enough")
    estimate.add_argument("--json", action="store_true", help="print JSON")

    prompt = command("prompt", "show a rendered prompt, with no call", "prompt=cot --copy my_cot")
    _overrides(prompt)
    prompt.add_argument("--question", metavar="ID", help="the question to show (default: the first)")
    prompt.add_argument("--copy", metavar="NAME", help="copy the template to conf/prompt/NAME.txt, to edit")

    reproduce = command("reproduce", "rebuild a study from its pinned inputs", "locomo-full-context")
    reproduce.add_argument("study", metavar="STUDY", help="locomo-full-context, locomo-baselines or masbench")
    reproduce.add_argument("--out", metavar="DIR", type=Path, help="default: results/STUDY")
    reproduce.add_argument(
        "--or-committed", action="store_true", help="show the committed table if the inputs cannot be had"
    )

    tables = command("tables", "write markdown and LaTeX tables of run folders", "results/runs --out outputs/tables")
    _runs(tables, "DIR")
    tables.add_argument("--label", action="append", default=[], help="a row's name; once for each run, in order")
    tables.add_argument("--columns", metavar="A,B", help="of the overall table, such as run,score,interval,n")

    _runs(command("merge", "join the shards of one run", "outputs/shards --out outputs/whole"), "DIR")

    export = command("export", "write a run in an outside format", "results/runs/bm25 --format csv --out bm25.csv")
    export.add_argument("run", metavar="RUN", type=Path, help="a run folder")
    export.add_argument("--format", required=True, help="answer_results, csv, eval_results or masbench")
    export.add_argument("--out", metavar="FILE", type=Path, required=True)

    verify = command("verify", "check every SHA256SUMS, and the published hashes", "results")
    verify.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path(), help="default: here")

    stage = command("stage", "run one stage of dvc.yaml, or show the study's table", "show")
    stage.add_argument("stage", choices=("data", "compose", "answer", "judge", "aggregate", "tables", "show"))
    stage.add_argument("name", metavar="RUN", nargs="?", help="a run of params.yaml")

    # argparse cannot take positionals on both sides of a flag, as in `run a=1 -m b=2,3`.
    options, rest = parser.parse_known_args(arguments)
    if rest and (not hasattr(options, "overrides") or any(word.startswith("-") for word in rest)):
        subcommands.choices[options.command].error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        options.overrides += rest
    return options


def _overrides(parser: argparse.ArgumentParser, meaning: str = _GROUPS) -> None:
    parser.add_argument("overrides", metavar="KEY=VALUE", nargs="*", help=meaning)


def _runs(parser: argparse.ArgumentParser, out: str) -> None:
    parser.add_argument("runs", metavar="RUN", type=Path, nargs="+", help="a run folder, or a folder of them")
    parser.add_argument("--out", metavar=out, type=Path, required=True)


def _published_flags(parser: argparse.ArgumentParser) -> None:
    default = "default: %(default)s"
    parser.add_argument("--answer-model", required=True, help="sent exactly as typed")
    parser.add_argument("--judge-model", default="gpt-4o-mini", help=default)
    parser.add_argument("--answer-prompt", default="answer_prompt_memos", help=default)
    parser.add_argument("--base-url", default="https://openrouter.ai/api/v1", help=default)
    parser.add_argument("--output-dir", required=True, help="the run folder")
    parser.add_argument("--num-judge-runs", type=int, default=3, help=default)
    parser.add_argument("--concurrency", type=int, default=10, help=default)
    parser.add_argument("--limit", type=int, default=0, help="the first N questions; 0 is all")
    parser.add_argument("--budget", type=float, metavar="DOLLARS", help="the most that this command may spend")
