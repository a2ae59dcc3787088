"""Prints what an import found: a sentence, then the claims and the rows."""

from collections.abc import Mapping, Sequence

from memtrial.analysis.claims import MEASURES
from memtrial.analysis.scored import judging_command
from memtrial.io.console import counted
from memtrial.protocols.memoryagentbench import centric_metrics
from memtrial.results.comparability import questions_held
from memtrial.results.config import CheckedClaim, ImportRecord
from memtrial.results.run_folder import RunFolder
from memtrial.tables import captions
from memtrial.tables.table import MISSING, Table, percent, rate

_FAULTS = {
    "missing": "a question with no row",
    "duplicate": "a second row for a question; the first stands",
    "altered": "its question or gold is not the dataset's",
    "errored": "marked as an error, or lacking its answer or verdict",
    "unknown": "no question of the dataset; left out",
}
_NEEDS_DATASET = ("altered", "unknown")
_IDS_SHOWN = 3


def import_record(run: RunFolder) -> ImportRecord:
    assert run.config.imported, "only for an imported run"
    return run.config.imported


def headline(run: RunFolder) -> str:
    metrics, imported = run.metrics, import_record(run)
    held = questions_held(run)
    extent = counted(held, "question")
    if missing := imported.rows["missing"]:
        extent = f"a subset, {held:,} of {held + missing:,} questions"
    if metrics.score is None:
        return f"{run.label} has answers and no verdicts for {extent}. To judge them: {judging_command(run)}"
    if metrics.scored < held:
        extent = f"the {metrics.scored:,} that have a score, of {extent}"
    sentences = [f"The rows of {run.label} give {rate(metrics)} on {extent}.", _on_claims(imported.claims)]
    if faults := [f"{count:,} {kind}" for kind, count in imported.rows.items() if count and kind != "missing"]:
        sentences.append(f"Rows that are not sound: {', '.join(faults)}.")
    return " ".join(sentences)


def _on_claims(claims: Sequence[CheckedClaim]) -> str:
    checked = [claim for claim in claims if claim.recount is not None]
    if unmet := dict.fromkeys(f"{claim.value:.2%}" for claim in checked if not claim.holds):
        return f"They do not give the claimed {' or '.join(unmet)}."
    return "That agrees with what is claimed." if checked else "There is no claim to set beside it."


def claim_cells(claim: CheckedClaim) -> list[str]:
    verdict = "cannot be checked" if claim.recount is None else "agrees" if claim.holds else "differs"
    source = claim.source
    return [source, MEASURES[claim.measure], percent(claim.value), percent(claim.recount), verdict]


def claims(run: RunFolder) -> Table:
    return Table(
        "claims",
        captions.caption("Claims beside the recount, in percent", [run]),
        ["Source of the claim", "Measure", "Claimed", "Recounted", "Finding"],
        [claim_cells(claim) for claim in import_record(run).claims],
    )


def rows(run: RunFolder, ids: Mapping[str, Sequence[str]]) -> Table:
    imported = import_record(run)
    cells = [
        [kind, MISSING, "not checked", ""]
        if kind in _NEEDS_DATASET and not imported.joined
        else [kind, f"{count:,}", _FAULTS[kind], ", ".join(list(dict.fromkeys(ids[kind]))[:_IDS_SHOWN])]
        for kind, count in imported.rows.items()
    ]
    apart, wrong = imported.set_apart, imported.counted_wrong
    notes = []
    if apart.score is not None and apart.questions < wrong.questions:
        notes.append(
            f"With these questions set apart the score is {apart.score:.2%} of {apart.questions:,}. "
            f"With them counted as wrong it is {wrong.score:.2%} of {wrong.questions:,}."
        )
    if missing := run.config.dataset.missing_splits:
        notes.append(f"The run is incomplete: there is no file for {', '.join(missing)}.")
    if centric_metrics(run.metrics):
        notes.append("The run's score is category-centric, and a header's is split-local.")
    joined = f"joined to {captions.dataset_of(run)}" if imported.joined else "not joined to a dataset"
    caption = f"Rows that are not sound. Layout: {', '.join(imported.layouts)}, {joined}."
    return Table("rows", caption, ["Kind", "Rows", "Meaning", "Such as"], cells, notes + imported.notes)
