"""Builds the report of some runs, and writes its figures and the data of `dvc plots`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from memtrial.audit.findings import Finding, audit
from memtrial.diagnosis.classes import diagnose
from memtrial.diagnosis.output import MEANINGS
from memtrial.io.console import counted, warn
from memtrial.io.files import read_text, sha256_of, write_json
from memtrial.io.sums import SUMS, read_sums
from memtrial.report.causes import causes
from memtrial.report.figures import write_figure
from memtrial.report.html import Report, Section, StudyNotes
from memtrial.report.pairs import compare_all, differences
from memtrial.report.questions import Questions
from memtrial.report.ranking import cautions, conclusion, protocol_groups, ranking
from memtrial.report.sections import (
    by_dataset,
    categories,
    category_titles,
    cost,
    decision,
    finished,
    joined,
    protocol_table,
    row_of,
)
from memtrial.report.sweeps import sweeps
from memtrial.results.config import Control
from memtrial.results.metrics import Summary
from memtrial.results.run_folder import RunFolder
from memtrial.results.verify import require_intact
from memtrial.tables import captions

_MOST_AUDITED_AGAINST_ALL = 6
_NOTES = "notes.json"  # that `memtrial reproduce` writes beside a study's runs


def build_report(
    runs: Sequence[RunFolder],
    *,
    title: str | None = None,
    baseline: RunFolder | None = None,
    questions: bool = True,
    hashed: bool = False,
) -> Report:
    """Build the report. Without `questions` it holds none of the dataset's text.

    A report that is to be `hashed` leaves out latency and downloads a benchmark that it lacks, so that machines agree.
    """
    for run in runs:
        require_intact(run)
    groups = {name: protocol_groups(same) for name, same in by_dataset(runs).items()}
    datasets = {name: [run for group in same for run in group.runs] for name, same in groups.items()}
    dataset_of = {run: name for name, same in datasets.items() for run in same}
    runs = list(dataset_of)
    whole = [run for run in runs if run.has_questions]
    caveats = captions.caveats(runs) + [said for name, same in datasets.items() for said in cautions(name, same)]
    if bare := [run.label for run in runs if run not in whole]:
        caveats.append(f"Not paired, audited or browsable, for lack of per-question files: {', '.join(bare)}.")
        warn(f"{caveats[-1]} Build them with `dvc repro`, `dvc pull` or `memtrial reproduce`.")
    baseline = baseline if baseline in whole else None
    pairs = compare_all(list(groups.values()), finished(whole), baseline)
    # The audit comes before the diagnosis, since it downloads the list of faulty golds that both read.
    findings = {
        run: _findings(run, [other for other in datasets[dataset_of[run]] if other in whole], examples=questions)
        for run in whole
    }
    diagnoses = {run: diagnose(run, download=hashed) for run in whole}
    browser = Questions(diagnoses, dataset_of, download=hashed) if questions and whole else None

    def each_dataset(name: str, same: Sequence[RunFolder]) -> list[Section | None]:
        same = finished(same)
        return [
            decision(same, timed=not hashed),
            ranking(name, groups[name]),
            sweeps(groups[name]),
            categories(name, same, {run: {f.category for f in found if f.category} for run, found in findings.items()}),
            causes(name, groups[name], {run: diagnoses[run] for run in same if run in whole}),
            cost(name, same) if same else None,
        ]

    kinds = zip(*(each_dataset(name, same) for name, same in datasets.items()), strict=True)
    sections = [joined(dict(zip(datasets, kind, strict=True))) for kind in kinds if any(kind)]
    place = {run.label: at for at, run in enumerate(whole)}
    return Report(
        title=title or f"{counted(len(runs), 'run')} on {', '.join(datasets)}",
        subtitle=_subtitle(runs, sum(map(len, groups.values()))),
        conclusions=[conclusion(name, same, pairs) for name, same in groups.items()],
        caveats=caveats,
        studies=list(_study_notes(runs)),
        sections=sections + ([differences(list(groups.values()), pairs, baseline)] if len(runs) > 1 else []),
        findings={run.label: findings.get(run) for run in runs},
        example_keys={
            (run.label, example.id): browser.key_of(run, example.id)
            for run, found in findings.items()
            for example in (example for finding in found for example in finding.examples)
            if browser
        },
        data={
            "runs": list(place),
            "pairs": sorted([*sorted((place[p.contrast.a], place[p.contrast.b])), p.summary] for p in pairs.values()),
            "causes": MEANINGS,
            "titles": {name: list(category_titles(same[0]).items()) for name, same in datasets.items()},
            **(browser.data if browser else {}),
        },
        protocols=protocol_table(runs),
        runs=runs,
    )


def write_figures(report: Report, folder: Path) -> list[str]:
    """Write each figure as SVG and PDF, and return the names of the files."""
    return [name for chart in report.charts for name in write_figure(chart.draw, chart.name, folder)]


def write_plot_data(runs: Sequence[RunFolder], folder: Path) -> None:
    """Write the rows that `dvc plots` draws, through the starter's conf/plots/intervals.json."""
    for name, rows in _plot_data(runs).items():
        write_json(folder / f"{name}.json", rows)


def _subtitle(runs: Sequence[RunFolder], protocols: int) -> str:
    if protocols == 1:
        return captions.score_caption("Scores in percent", runs)
    return "Scores in percent. The runs do not all have the same questions and judge; the ranking groups them."


def _study_notes(runs: Sequence[RunFolder]) -> Iterator[StudyNotes]:
    """Yield the notes of each study that these runs lie in, if they are as the study wrote them."""
    for folder in dict.fromkeys(run.path.resolve().parent for run in runs):
        file = folder / _NOTES
        if file.is_file() and (folder / SUMS).is_file() and read_sums(folder).get(_NOTES) == sha256_of(file):
            yield StudyNotes(**json.loads(read_text(file)))


def _findings(run: RunFolder, others: Sequence[RunFolder], *, examples: bool) -> list[Finding]:
    """Audit a run. Among many, it is compared only with the best control of each kind and the tersest memory."""
    if len(others) > _MOST_AUDITED_AGAINST_ALL:
        best = {_role(other): other for other in sorted(others, key=lambda other: other.metrics.score or 0)}
        tersest = min(
            (other for other in others if _role(other) != "no-memory"),
            key=lambda other: other.metrics.lengths.mean_answer_words or float("inf"),
            default=None,
        )
        others = [other for other in others if other in (tersest, best.get("no-memory"), best.get("full-context"))]
    return [finding if examples else replace(finding, examples=()) for finding in audit(run, others)]


def _role(run: RunFolder) -> Control | None:
    return run.config.answering.system.role


def _plot_data(runs: Sequence[RunFolder]) -> dict[str, list[dict[str, Any]]]:
    datasets = by_dataset(runs := finished(runs))
    categories = [
        {"row": f"{prefix}{name}: {run.label}", **_point(run, run.metrics.by_category[name])}
        for dataset, same in datasets.items()
        for prefix in [f"{dataset}, " if len(datasets) > 1 else ""]
        for name in sorted({name for run in same for name in run.metrics.by_category})
        for run in runs
        if run in same and name in run.metrics.by_category
    ]
    return {"scores": [_point(run, run.metrics) for run in runs], "categories": categories}


def _point(run: RunFolder, measure: Summary) -> dict[str, Any]:
    row = row_of(run.label, measure)
    numbers = zip(("score", "low", "high"), (row.value, *(row.ends or (None, None))), strict=True)
    return {"run": run.label, **{k: None if v is None else round(v, 2) for k, v in numbers}, "n": measure.scored}
