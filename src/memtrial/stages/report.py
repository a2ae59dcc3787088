"""Run folders in; the HTML report, its figures and the data of `dvc plots` out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from memtrial.analysis.audit import Finding, audit
from memtrial.analysis.cost import dollars_per_thousand
from memtrial.analysis.protocol import answering, differences, protocols
from memtrial.console import counted, warn
from memtrial.files import write_json
from memtrial.render import score_sections, wording
from memtrial.render.claims import claims_for
from memtrial.render.drawing import write_figure
from memtrial.render.paired_section import paired, pairs_of
from memtrial.render.questions import question_data
from memtrial.render.report import Report
from memtrial.render.table import Table
from memtrial.run_folder import ANSWERS, SCORES, RunFolder
from memtrial.stages.verify import require_intact

_MOST_AUDITED_AGAINST_ALL = 6
_YARDSTICK = ("dataset", "subset", "answer key", "judge")


def build_report(
    runs: Sequence[RunFolder],
    *,
    title: str | None = None,
    baseline: RunFolder | None = None,
    questions: bool = True,
    bills: bool = True,
) -> Report:
    """Without `bills` it reads only hashed files, and so the same runs give the same report."""
    for run in runs:
        require_intact(run)
    datasets = score_sections.by_dataset(runs)
    runs = [run for same in datasets.values() for run in same]
    whole = [run for run in runs if all((run.path / name).is_file() for name in (ANSWERS, SCORES))]
    caveats = wording.caveats(runs)
    for name, same in datasets.items():
        if unlike := [part for part in differences(same) if part in _YARDSTICK]:
            caveats.append(f"The scores on {name} are not like for like: the runs differ in {', '.join(unlike)}.")
    if bare := [run.label for run in runs if run not in whole]:
        caveats.append(f"Not paired, audited or browsable, for lack of per-question files: {', '.join(bare)}.")
        warn(f"{caveats[-1]} Build them with `dvc repro`, `dvc pull` or `memtrial reproduce`.")
    claims = claims_for(runs)
    judges = [run.config["judge"] for run in runs]
    if claims and all(judge.get("stated", True) and judge["name"] != claims.judge for judge in judges):
        claims = None  # beside another judge's scores they would only mislead
    pairs = pairs_of(whole, baseline if baseline in whole else None)
    return Report(
        title=title or f"{counted(len(runs), 'run')} on {', '.join(datasets)}",
        subtitle=wording.caption("Scores in percent", runs),
        caveats=caveats,
        sections=[
            score_sections.ranking(runs, claims, pairs),
            score_sections.categories(runs),
            score_sections.cost(runs, [dollars_per_thousand(run, run.usage if bills else {}) for run in runs]),
            paired(pairs),
        ],
        findings={run.label: _findings(run, whole, examples=questions) if run in whole else None for run in runs},
        questions=question_data(whole) if questions and whole else None,
        protocols=_protocols(runs),
        runs=runs,
    )


def write_figures(report: Report, folder: Path) -> list[str]:
    """Returns the names of the files."""
    return [name for chart in report.charts for name in write_figure(chart.draw, chart.name, folder)]


def write_plot_data(runs: Sequence[RunFolder], folder: Path) -> None:
    def point(run: RunFolder, measure: dict[str, Any]) -> dict[str, Any]:
        row = score_sections.row_of(run.label, measure)
        numbers = zip(("score", "low", "high"), (row.value, *(row.ends or (None, None))), strict=True)
        return {"run": run.label, **{k: None if v is None else round(v, 2) for k, v in numbers}, "n": measure["scored"]}

    write_json(folder / "scores.json", [point(run, run.metrics) for run in runs])
    rows = [
        {"row": f"{name}: {run.label}", **point(run, run.metrics["by_category"][name])}
        for name in sorted({name for run in runs for name in run.metrics["by_category"]})
        for run in runs
        if name in run.metrics["by_category"]
    ]
    write_json(folder / "categories.json", rows)


def _findings(run: RunFolder, ranked: Sequence[RunFolder], *, examples: bool) -> list[Finding]:
    """Among many runs, each is set against the best control of each kind and the tersest run only."""
    others = [other for other in ranked if wording.dataset_of(other) == wording.dataset_of(run)]
    if len(others) > _MOST_AUDITED_AGAINST_ALL:
        best = {answering(other)["system"]["name"]: other for other in reversed(others)}
        tersest = min(others, key=lambda other: other.metrics["lengths"]["mean_answer_words"] or float("inf"))
        others = [other for other in others if other in (tersest, best.get("none"), best.get("full_context"))]
    return [finding if examples else replace(finding, examples=()) for finding in audit(run, others)]


def _protocols(runs: Sequence[RunFolder]) -> Table:
    """A column for each part in which the runs differ, and a note of the rest."""
    parts = protocols(runs)
    varying = {part: values for part, values in parts.items() if len(set(values)) > 1}
    shared = "; ".join(f"{part}: {values[0]}" for part, values in parts.items() if part not in varying)
    return Table(
        "protocols",
        "The settings in which the runs differ.",
        ["Run", *(part.capitalize() for part in varying)],
        [list(row) for row in zip((run.label for run in runs), *varying.values(), strict=True)] if varying else [],
        [f"For every run \N{EM DASH} {shared}."] if shared else [],
    )
