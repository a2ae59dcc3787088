from argparse import Namespace
from pathlib import Path

from memtrial.console import counted, say
from memtrial.errors import DONE, UsageError
from memtrial.files import write_text
from memtrial.render.report import render
from memtrial.run_folder import RunFolder, find_runs, is_run_folder
from memtrial.stages.finding import label_apart
from memtrial.stages.report import build_report, write_figures


def main(options: Namespace) -> int:
    out: Path = options.out
    # This also keeps a slip of the hand from replacing a run's own file.
    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
        example = out / "report.html" if out.is_dir() else out.with_suffix(".html")
        raise UsageError(f"--out names an HTML file, such as {example}. For SVG and PDF, add --figures DIR.")
    if options.figures and options.figures.is_file():
        raise UsageError(f"--figures names a folder, and {options.figures} is a file.")
    runs = _labelled(options)
    baseline = _named(options.baseline, runs) if options.baseline else None
    report = build_report(runs, title=options.title, baseline=baseline, questions=options.questions)
    write_text(out, render(report))
    say(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB), on {counted(len(runs), 'run')}")
    if options.figures:
        say(f"Wrote {', '.join(write_figures(report, options.figures))} to {options.figures}")
    return DONE


def _labelled(options: Namespace) -> list[RunFolder]:
    """Each run once, and the baseline among them."""
    baseline = [Path(options.baseline)] if options.baseline and is_run_folder(Path(options.baseline)) else []
    runs = list({run.path.resolve(): run for run in find_runs([*options.runs, *baseline])}.values())
    if options.label and len(options.label) != len(runs):
        paths = ", ".join(str(run.path) for run in runs)
        raise UsageError(f"Give --label once for each of the {len(runs)} runs, in this order: {paths}.")
    label_apart(runs)
    for run, label in zip(runs, options.label, strict=False):
        run.label = label
    if len({run.label for run in runs}) < len(runs):
        raise UsageError("Two runs have the same --label. Give each its own.")
    return runs


def _named(name: str, runs: list[RunFolder]) -> RunFolder:
    for run in runs:
        if name == run.label or Path(name).resolve() == run.path.resolve():
            return run
    raise UsageError(f"--baseline {name} is not among the runs. Choose from: {', '.join(run.label for run in runs)}.")
