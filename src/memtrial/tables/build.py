"""Builds the tables of some runs, and writes them as markdown and LaTeX."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from memtrial.analysis.claims import claims_for
from memtrial.analysis.paired import Pair, compare_pair
from memtrial.analysis.scored import NothingSharedError, arm_of
from memtrial.io.files import write_text
from memtrial.io.sums import write_sums
from memtrial.results import comparability
from memtrial.results.run_folder import CONFIG, METRICS, RunFolder
from memtrial.results.verify import require_intact
from memtrial.tables import captions, latex, markdown, memoryagentbench, scores
from memtrial.tables.claims import against_claims, categories_with_claims, claims_table
from memtrial.tables.decision import decision_tables
from memtrial.tables.main import COST_HEADING, MainOptions, main_table
from memtrial.tables.methods import methods
from memtrial.tables.paired import PairedRow, in_one_cell, paired_table
from memtrial.tables.table import Table


def build_tables(
    runs: Sequence[RunFolder], columns: Sequence[str] | None = None, *, with_claims: bool = True, timed: bool = False
) -> dict[str, Table]:
    """Return every table by name. `timed` adds latency, which varies, and so is for files that are not hashed."""
    for run in runs:
        run.require_unchanged(CONFIG, METRICS)
    claims = claims_for(runs) if with_claims else None
    tables = [
        scores.overall(runs, columns),
        categories_with_claims(runs, claims),
        scores.tokens(runs),
        scores.hashes(runs),
        *memoryagentbench.own_tables(runs, keep_general=bool(columns)),
        *decision_tables(runs, timed=timed),
    ]
    if claims:
        tables += [against_claims(runs, claims), claims_table(runs, claims)]
    return {table.name: table for table in tables}


def write_tables(tables: dict[str, Table], folder: Path, style: latex.Style = latex.PLAIN) -> list[str]:
    """Write each table in both formats, and return the names of the files."""
    files: dict[str, str] = {}
    for name, table in tables.items():
        files |= {f"{name}.md": markdown.render(table), f"{name}.tex": latex.render(table, style)}
    for name, text in files.items():
        write_text(folder / name, text)
    return list(files)


def write_paper(table: Table, runs: Sequence[RunFolder], style: latex.Style, folder: Path) -> list[str]:
    """Write the main table, methods.md and references.bib, and return the names of the files."""
    texts = methods(runs, with_cost=COST_HEADING in table.header)
    for name, text in zip(names := ("methods.md", "references.bib"), texts, strict=True):
        write_text(folder / name, text)
    return [*write_tables({table.name: table}, folder, style), *names]


def write_all(runs: Sequence[RunFolder], options: MainOptions, folder: Path) -> None:
    """Write every table and the paper's files, with their hashes, as the pipeline does."""
    written = write_tables(build_tables(runs), folder, replace(options.style(), label=None))
    write_sums(folder, [*written, *write_paper(main_table(runs, options), runs, options.style(), folder)])


def with_baseline(tables: dict[str, Table], runs: Sequence[RunFolder], path: Path) -> dict[str, Table]:
    """Return the overall table with each run's difference from a baseline, and those differences by category."""
    baseline = next((run for run in runs if run.path.resolve() == path.resolve()), RunFolder(path))
    for run in (baseline, *runs):
        require_intact(run)
    reference = arm_of(baseline)
    pairs: list[Pair | None] = []
    refusal = None
    for run in runs:
        try:
            pairs.append(None if run is baseline else compare_pair(run, reference))
        except NothingSharedError as error:
            pairs.append(None)
            refusal = error
    if refusal and not any(pairs):
        raise refusal
    return {table.name: table for table in _baseline_tables(tables["overall"], runs, baseline, pairs)}


def _baseline_tables(
    overall: Table, runs: Sequence[RunFolder], baseline: RunFolder, pairs: Sequence[Pair | None]
) -> list[Table]:
    # A pair is None for the baseline itself, and for a run that shares nothing with it.
    notes = [f"A difference is in points, from {baseline.label}, on the questions that both scored."]
    for run, pair in zip(runs, pairs, strict=True):
        parts = [*comparability.differences([run, baseline]), *comparability.unknowns([run, baseline])]
        if not pair and run is not baseline:
            notes.append(f"{run.label} shares no scored question with it.")
        elif pair and len(parts) > 1:
            notes.append(f"{run.label} differs from it, or may, in more than one way: {', '.join(parts)}.")
    widened = paired_table(
        overall.name,
        overall.caption,
        overall.header,
        ["Difference", "Its 95% interval", "Paired n"],
        map(PairedRow, overall.rows, pairs),
        notes + overall.notes,
    )
    names = list(dict.fromkeys(name for pair in pairs if pair for name in pair.by_category))
    rows = [
        [captions.label_of(run), *(in_one_cell(pair.by_category.get(name)) for name in names)]
        for run, pair in zip(runs, pairs, strict=True)
        if pair
    ]
    caption = captions.caption("Paired difference by category", runs)
    by_category = Table("differences", caption, ["Run", *names], rows, notes + captions.interval_notes(runs))
    return [widened, by_category] if rows else [widened]
