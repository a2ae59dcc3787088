"""Rebuilds a study's run folders and tables from its pinned files."""

from pathlib import Path

from memtrial.diagnosis.classes import diagnose
from memtrial.diagnosis.output import counts_table
from memtrial.errors import UsageError
from memtrial.io.sums import SUMS, read_sums, write_sums
from memtrial.results.published import FieldStudy, LocomoStudy, MasbenchStudy, Study
from memtrial.results.run_folder import RunFolder, check_destination, is_run_folder
from memtrial.studies import field, field_tables, locomo, masbench
from memtrial.tables.build import build_tables, write_tables
from memtrial.tables.memoryagentbench import competency_tables
from memtrial.tables.table import Table


def reproduce(name: str, study: Study, out: Path) -> dict[str, Table]:
    """Rebuild a study in `out`, and return its tables."""
    if is_run_folder(out) or ((out / SUMS).is_file() and "overall.md" not in read_sums(out)):
        raise UsageError(f"{out} has a {SUMS} of its own, which would be overwritten. Choose another folder.")
    for label in study.runs:
        check_destination(out / label)
    other_files = []
    if isinstance(study, MasbenchStudy):
        other_files = masbench.rebuild(study, out)
    elif isinstance(study, FieldStudy):
        other_files = field_tables.write_paired(study, field.import_runs(study, study.runs, out), out)
    else:
        locomo.rebuild(name, study, out)
    tables = study_tables(study, out)
    if isinstance(study, LocomoStudy) and study.with_diagnosis:  # from the per-question files, which a clone lacks
        tables["diagnosis"] = counts_table([diagnose(RunFolder(out / label)) for label in study.runs])
    write_sums(out, write_tables(tables, out) + other_files)
    return tables


def study_tables(study: Study, out: Path) -> dict[str, Table]:
    runs = [RunFolder(out / label) for label in study.runs]
    if isinstance(study, MasbenchStudy):
        return {table.name: table for table in competency_tables(runs)}
    if isinstance(study, FieldStudy):
        return {table.name: table for table in field_tables.tables(study, runs)}
    return build_tables(runs, study.columns, with_claims=study.with_claims)
