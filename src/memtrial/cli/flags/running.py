"""Commands that run a benchmark, or prepare to."""

import argparse
from pathlib import Path

from memtrial.cli.flags.common import Command, add_overrides


def add(command: Command) -> None:
    run = command("run", "answer, judge and aggregate one config, or a sweep", "-m system=none,bm25 out=outputs/try")
    add_overrides(run)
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
    add_overrides(estimate, "a run or a sweep; with none, the study in params.yaml")
    estimate.add_argument("-m", "--multirun", action="store_true", help="accepted as in `run`; KEY=A,B is enough")
    estimate.add_argument("--json", action="store_true", help="print JSON")

    prompt = command("prompt", "show a rendered prompt, with no call", "prompt=cot --copy my_cot")
    add_overrides(prompt)
    prompt.add_argument("--question", metavar="ID", help="the question to show (default: the first)")
    prompt.add_argument("--copy", metavar="NAME", help="copy the template to conf/prompt/NAME.txt, to edit")

    reproduce = command("reproduce", "rebuild a study from its pinned inputs", "locomo-full-context")
    reproduce.add_argument(
        "study", metavar="STUDY", help="locomo-full-context, locomo-baselines, masbench or vendor-claims"
    )
    reproduce.add_argument("--out", metavar="DIR", type=Path, help="default: results/STUDY")
    reproduce.add_argument(
        "--or-committed", action="store_true", help="show the committed table if the inputs cannot be had"
    )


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
