"""Recounts someone's result files from their rows, and writes them as a run folder."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memtrial.analysis.claims import checked
from memtrial.analysis.scored import Arm, Scored, scored_rows
from memtrial.errors import UsageError
from memtrial.importing.base import ResultFile
from memtrial.importing.dataset_lookup import Source, source_of
from memtrial.importing.joining import JoinedRows, join, rows_of
from memtrial.io.console import counted
from memtrial.pipeline.aggregate import aggregate
from memtrial.pipeline.contexts import write_contexts
from memtrial.protocols import benchmark_of
from memtrial.results.claims import Claim
from memtrial.results.config import NOT_STATED, DatasetRecord, ImportRecord, Recount
from memtrial.results.published import known_file
from memtrial.results.run_folder import (
    ANSWERS,
    CONTEXTS,
    SCORES,
    RunFolder,
    check_destination,
    is_run_folder,
    rebuilding,
)


@dataclass(frozen=True)
class ImportOptions:
    """What the user adds to the files."""

    dataset: Sequence[str] = ()  # overrides
    use_dataset: bool = True
    require_dataset: bool = False
    claims: Sequence[Claim] = ()
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    run_by: str | None = None  # who made the answers


def run_folders(files: list[ResultFile], cutoff: str | None, out: Path) -> dict[Path, list[ResultFile]]:
    """Return the files of each run, by the folder to write. Several runs get a subfolder each."""
    by_name = _by_name(files, cutoff)
    if len(by_name) == 1:
        folders = {out: next(iter(by_name.values()))}
    elif "" in by_name:
        raise UsageError("These files are not one run: only some have cutoffs. Import each by itself.")
    elif is_run_folder(out):
        raise UsageError(f"{out} is a run folder, and these are {len(by_name)} runs. Choose another, or one --cutoff.")
    else:
        folders = {
            out / re.sub(r",trial=\d+$|(\W)", lambda c: "_" if c[1] else c[0], n)[-100:]: by_name[n] for n in by_name
        }
    if len(folders) < len(by_name):
        raise UsageError(f"Two of these runs would share a folder: {', '.join(by_name)}. Choose one with --cutoff.")
    for folder in folders:
        check_destination(folder)
    return folders


def one_run(files: list[ResultFile], cutoff: str | None, label: str) -> list[ResultFile]:
    if len(by_name := _by_name(files, cutoff)) > 1:
        raise UsageError(f"The files of {label} hold several runs. Choose with cutoff: {' or '.join(by_name)}.")
    return next(iter(by_name.values()))


def _by_name(files: list[ResultFile], cutoff: str | None) -> dict[str, list[ResultFile]]:
    by_name = defaultdict(list)
    for file in files:
        repeated = any(other.cutoff == file.cutoff and other.trial != file.trial for other in files)
        by_name[f"{file.cutoff},trial={file.trial}" if repeated else file.cutoff or ""].append(file)
    chosen = {n: same for n, same in by_name.items() if not cutoff or {n, same[0].cutoff} & {cutoff, f"top_{cutoff}"}}
    if not chosen:
        raise UsageError(f"There is no cutoff {cutoff}. The file has: {', '.join(by_name) or 'none'}.")
    return chosen


def import_run(
    files: Sequence[ResultFile], out: Path, given: ImportOptions, *, keep_earlier: bool = True
) -> JoinedRows:
    """Join the files of one run to their dataset, check their claims, and write the run folder."""
    stated = _stated_settings(files, given)
    rows = rows_of(files)
    source = source_of(files, rows, given.dataset, given.use_dataset, given.require_dataset)
    joined = join(rows, source.questions, benchmark_of(source.record["name"]), source.left_out)
    if len(joined.faults["missing"]) == len(joined.answers):
        raise UsageError(
            f"No row is a question of {source.record['name']}. Name the right dataset, or use --no-dataset."
        )
    dataset = source.record
    if source.questions is None:
        expected = max(dataset.get("full_size") or 0, *(file.stated_questions or 0 for file in files))
        if (lacking := expected - len(joined.answers) - (0 if dataset.get("full_size") else joined.left_out)) > 0:
            dataset = dataset | {"full_size": expected, "missing_questions": lacking}
    settings = {
        "dataset": dataset,
        "system": {"name": NOT_STATED, **stated.pop("system", {}), "method": "query"},
        "judge": {"name": "as stored", "stated": False, **stated.pop("judge", {}), "repeats": joined.repeats},
        **stated,
        **({} if files[0].trial is None else {"trial": files[0].trial}),
    }
    imported = _import_record(files, given, source, joined, DatasetRecord.model_validate(dataset))
    with rebuilding(out, keep_earlier=keep_earlier) as folder:
        joined.answers = write_contexts(joined.answers, joined.contexts, folder.path / CONTEXTS)
        folder.write_usage("import", {"calls": 0})
        write_run(joined, settings | {"imported": imported.as_written()}, folder)
    return joined


def write_run(joined: JoinedRows, settings: dict[str, Any], folder: RunFolder) -> None:
    """Write joined rows as a run, and compute its metrics. Imports and published studies both end here."""
    folder.write_records(ANSWERS, joined.answers)
    folder.write_records(SCORES, joined.scores)
    aggregate(settings, folder)


def _stated_settings(files: Sequence[ResultFile], given: ImportOptions) -> dict[str, dict[str, Any]]:
    settings: dict[str, dict[str, Any]] = {}
    for file in files:
        for group, options in file.settings.items():
            for key, value in options.items():
                if (earlier := settings.setdefault(group, {}).setdefault(key, value)) != value:
                    raise UsageError(
                        f"These files are not one run: the {group} is {earlier} in one and {value} in another. "
                        "Import each by itself."
                    )
        if known := known_file(file.sha256):
            settings.setdefault("system", {}).update(name=known.system, run_by=known.run_by)
    if len(repeats := {file.repeats for file in files} - {0}) > 1:
        raise UsageError(
            f"These files are not one run: one has {counted(min(repeats), 'verdict')} per question, and another "
            f"{max(repeats)}. Import each by itself."
        )
    for group, options in given.settings.items():
        settings[group] = settings.get(group, {}) | options
    if given.run_by:
        settings.setdefault("system", {})["run_by"] = given.run_by
    return settings


def _import_record(
    files: Sequence[ResultFile], given: ImportOptions, source: Source, joined: JoinedRows, dataset: DatasetRecord
) -> ImportRecord:
    """Check the claims against the rows, for the `imported` section of config.yaml."""
    arm = Arm("imported", dataset, scored_rows(joined.answers, joined.scores))
    distinct = list({file.sha256: file for file in files}.values())
    known = [entry for file in distinct if (entry := known_file(file.sha256))]
    # The header of one part of a run says nothing of the whole, unless it names its split.
    headers = [file for file in distinct if file.claims]
    claims = [claim for file in headers for claim in file.claims if len(headers) == 1 or claim.split]
    claims += [*(claim for entry in known for claim in entry.claims), *given.claims]
    counts = {kind: len(ids) for kind, ids in joined.faults.items()}
    counts["missing"] += dataset.missing_questions
    unsound = {id for ids in joined.faults.values() for id in ids}
    sound = [row for row in arm.rows if row.answer.id not in unsound]
    scores = {row.answer.id: row.score for row in sound}
    with_zeros = arm.mean([Scored(answer, (scores.get(answer.id, 0),)) for answer in joined.answers]).value
    questions = len(joined.answers) + dataset.missing_questions
    notes = [note for file in distinct for note in file.notes] + [note for entry in known for note in entry.notes]
    if joined.left_out:
        benchmark, rows = benchmark_of(dataset.name), counted(joined.left_out, "row")
        notes.append(f"Left out, as {benchmark.title}'s protocol has it: {rows} of {benchmark.left_out_title}.")
    if len(layouts := {file.layout for file in files if file.repeats}) > 1:
        notes.append(
            f"The verdicts are from files of several layouts ({', '.join(sorted(layouts))}), so may be of several runs."
        )
    if len(headers) > 1 and not all(claim.split for file in headers for claim in file.claims):
        notes.append("Each header states a score for its own file only, so none is set against the whole.")
    return ImportRecord(
        layouts=list(dict.fromkeys(file.layout for file in files)),
        sha256=[file.sha256 for file in distinct],
        joined=source.questions is not None,
        claims=[checked(claim, arm) for claim in claims],
        rows=counts,
        set_apart=Recount(score=arm.mean(sound).score, questions=len(sound)),
        counted_wrong=Recount(
            score=with_zeros * (len(joined.answers) / questions) if arm.rows else None, questions=questions
        ),
        notes=source.notes + notes,
    )
