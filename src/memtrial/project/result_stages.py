"""The stages of dvc.yaml that only read run folders: aggregate, tables and report.

Each imports its own code, because dvc.yaml makes a stage depend on all that it imports.
"""

from pathlib import Path

from memtrial.errors import IncompleteError, UsageError
from memtrial.io.console import counted, say
from memtrial.io.files import write_json, write_text
from memtrial.project.files import FIGURES, HEADLINES, KEEP, PLOTS, REPORT, RUNS, TABLES, read_params, read_slices
from memtrial.results.run_folder import ANSWERS, EVAL_RESULTS, RunFolder
from memtrial.results.settings import leaves


def aggregate(name: str) -> None:
    """Compute and hash a run's metrics, and write the few that `dvc metrics` shows."""
    from memtrial.analysis import eval_results
    from memtrial.pipeline.aggregate import aggregate as aggregate_run
    from memtrial.project.headlines import run_headline

    slices, folder = read_slices(name), RunFolder(RUNS / name)
    aggregate_run(slices["answer"] | slices["judge"], folder)
    metrics = folder.metrics
    if metrics.failed > slices["aggregate"]["allow_failed"]:
        raise IncompleteError(
            f"Run {name} has {counted(metrics.failed, 'failed question')}, more than allow_failed. "
            f"Retry them with `dvc repro --force --downstream answer@{name}`."
        )
    if reason := eval_results.why_not(folder):  # DVC wants every declared output to exist
        write_json(folder.path / EVAL_RESULTS, {"not_written": reason})
    write_json(HEADLINES / f"{name}.json", run_headline(folder))


def tables() -> None:
    """Write the tables of all the runs, and the paper's main table with its methods and references."""
    if not (runs := study_runs()):
        write_text(TABLES / KEEP, "")
        return
    from memtrial.tables.build import write_all
    from memtrial.tables.main import MainOptions

    _require_current_sources(runs)
    write_all(runs, MainOptions(), TABLES)


def report() -> None:
    """Write the HTML report, its figures and the data of `dvc plots`."""
    if not (runs := study_runs()):
        for folder in (FIGURES, PLOTS):
            write_text(folder / KEEP, "")
        write_text(REPORT, "<p>This study has only sweeps. Use: memtrial report results/sweeps/NAME</p>\n")
        return
    from memtrial.report.build import build_report, write_figures, write_plot_data
    from memtrial.report.html import render

    built = build_report(runs, hashed=True)
    write_text(REPORT, render(built))
    write_figures(built, FIGURES)
    write_plot_data(runs, PLOTS)
    say(f"Wrote {REPORT}")


def study_runs() -> list[RunFolder]:
    return [RunFolder(RUNS / name) for name in read_params()["runs"]]


def _require_current_sources(runs: list[RunFolder]) -> None:
    """Refuse a run that judged another's answers, if a forced retry has changed those since."""
    entries, by_path = read_params()["runs"], {run.path.resolve(): run for run in runs}
    for run in runs:
        path = dict(leaves(entries[run.label].get("set") or {})).get("system.path")
        judged = run.config.system.settings.get("answers_sha256")
        if judged and (source := by_path.get(Path(str(path)).resolve())) and source.sums.get(ANSWERS) != judged:
            raise UsageError(
                f"{run.label} judged answers that {source.label} no longer has. "
                "Run `dvc repro --force --single-item compose`, then `dvc repro`."
            )
