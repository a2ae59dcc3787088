"""Run folders in; markdown and LaTeX out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from memtrial.errors import UsageError
from memtrial.files import sha256_of, write_text
from memtrial.render import latex, markdown, run_tables
from memtrial.render.claims import against_claims, claims_for, claims_table
from memtrial.render.competency_tables import competency_tables
from memtrial.render.table import Table
from memtrial.run_folder import CONFIG, METRICS, RunFolder


def build_tables(
    runs: Sequence[RunFolder], columns: Sequence[str] | None = None, *, with_claims: bool = True
) -> dict[str, Table]:
    for run in runs:
        for name in (CONFIG, METRICS):
            if (run.path / name).is_file() and sha256_of(run.path / name) != run.sums.get(name):
                raise UsageError(f"{run.path / name} was changed after the run. Restore it, or repeat the run.")
    claims = claims_for(runs) if with_claims else None
    by_category = [claim for claim in claims.claims if claim.by_category] if claims else []
    tables = [
        run_tables.overall(runs, columns),
        run_tables.categories(runs, claims.by_category(), claims.notes(runs, by_category))
        if claims and by_category
        else run_tables.categories(runs, {}, []),
        run_tables.tokens(runs),
        run_tables.hashes(runs),
    ]
    if by_subtask := [run for run in runs if "by_competency" in run.metrics]:
        # Its own overall and categories tables take the place of the general ones, if those are not needed.
        general = bool(columns) or len(by_subtask) < len(runs)
        tables += [
            replace(table, name=f"memoryagentbench-{table.name}") if general else table
            for table in competency_tables(by_subtask)
        ]
    if claims:
        tables += [against_claims(runs, claims), claims_table(runs, claims)]
    return {table.name: table for table in tables}


def write_tables(tables: dict[str, Table], folder: Path) -> list[str]:
    """Returns the names of the files."""
    files: dict[str, str] = {}
    for name, table in tables.items():
        files |= {f"{name}.md": markdown.render(table), f"{name}.tex": latex.render(table)}
    for name, text in files.items():
        write_text(folder / name, text)
    return list(files)
