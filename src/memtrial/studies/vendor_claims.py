"""The study of vendors' published files, recounted and paired with the published full-context runs."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from memtrial.analysis.paired import Pair, compare_pair
from memtrial.analysis.scored import arm_of
from memtrial.importing import Reader
from memtrial.importing.output import claim_cells, import_record
from memtrial.importing.recount import ImportOptions, import_run
from memtrial.io.console import say
from memtrial.io.files import scratch_folder
from memtrial.results.config import NOT_STATED
from memtrial.results.published import LocomoStudy, VendorStudy, load_study
from memtrial.results.run_folder import RunFolder
from memtrial.studies import locomo
from memtrial.tables import captions
from memtrial.tables.build import write_tables
from memtrial.tables.paired import PairedRow, paired_table
from memtrial.tables.table import MISSING, Table, percent, span

_AS_STORED = "Verdicts are as stored: no answer was judged again."


def rebuild(study: VendorStudy, out: Path) -> list[str]:
    """Write one run folder per file. Returns the names of the tables that need the per-question files."""
    files = {label: entry.file.locate() for label, entry in study.runs.items()}
    published = load_study(study.baselines)
    assert isinstance(published, LocomoStudy)
    with scratch_folder() as scratch:
        locomo.rebuild(study.baselines, published, scratch)
        baselines = [arm_of(RunFolder(scratch / label)) for label in published.runs]
        for label, file in files.items():
            say(f"Rebuilding {out / label}")
            import_run(Reader().read(file), out / label, ImportOptions(require_dataset=True))
        pairs = [
            (arm.runs[0], baseline.runs[0], compare_pair(arm, baseline))
            for arm in (arm_of(RunFolder(out / label)) for label in files)
            for baseline in baselines
            if arm.rows and arm.dataset.sha256 == baseline.dataset.sha256
        ]
        table = _against_full_context(pairs)
    return write_tables({table.name: table}, out)


def tables(runs: Sequence[RunFolder]) -> list[Table]:
    """Return the tables that need only each run's config and metrics."""
    return [_overall(runs), _protocols(runs)]


def _overall(runs: Sequence[RunFolder]) -> Table:
    rows, noted = [], defaultdict(list)
    for run in runs:
        imported, metrics = import_record(run), run.metrics
        own = [run.label, captions.dataset_of(run), captions.size_of(metrics), percent(metrics.score)]
        own.append(span(metrics.ci95))
        # A header's claim gets a row only if it fails.
        claims = [c for c in imported.claims if not (c.holds and c.source.startswith("the header"))]
        rows += [own + claim_cells(claim) for claim in claims] or [[*own, "none", *[MISSING] * 3, "has no verdicts"]]
        for note in imported.notes:
            noted[note].append(run.label)
    header = ["File", "Dataset", "n", "Score", "95% interval", "Source of the claim", "Measure", "Claimed", "Recounted"]
    return Table(
        "overall",
        "Vendors' published files, recounted from their rows and set beside what is claimed for them, in percent.",
        [*header, "Finding"],
        rows,
        [
            f"{_AS_STORED} The files share no stated protocol, so this is no ranking.",
            "The totals in each file's own header agree with its rows, unless they are listed.",
            *captions.interval_notes(runs),
            *(f"{', '.join(labels)}: {note}" for note, labels in noted.items()),
        ],
    )


def _protocols(runs: Sequence[RunFolder]) -> Table:
    def cells(run: RunFolder) -> list[str]:
        config, imported = run.config, import_record(run)
        faults = ", ".join(f"{count:,} {kind}" for kind, count in imported.rows.items() if count)
        return [
            run.label,
            config.system.name,
            config.system.cutoff or NOT_STATED,
            *(config.name_of(group) or NOT_STATED for group in ("model", "prompt")),
            config.judge.model or NOT_STATED,
            str(len(run.metrics.repeat_scores)),
            "yes" if imported.joined else "no",
            faults or "none",
            percent(imported.set_apart.score),
            percent(imported.counted_wrong.score),
        ]

    return Table(
        "protocols",
        "What each file states of its protocol, and its rows that are not sound.",
        [
            "File",
            "System",
            "Cutoff",
            "Model",
            "Prompt",
            "Judge",
            "Verdicts a question",
            "Joined to the dataset",
            "Unsound rows",
            "Score with those apart",
            "Score with those wrong",
        ],
        [cells(run) for run in runs],
        ["Not stated means not in the file. The scripts beside a file may name a model, but change between commits."],
    )


def _against_full_context(pairs: Sequence[tuple[RunFolder, RunFolder, Pair]]) -> Table:
    return paired_table(
        "against-full-context",
        "Each vendor's LoCoMo file minus each published full-context run, in points, question by question.",
        ["File", "Full context"],
        ["Score", "Its score", "Difference", "95% interval", "n", "Like for like"],
        (PairedRow([run.label, baseline.label], pair, (run, baseline)) for run, baseline, pair in pairs),
        [
            f"{_AS_STORED} Where a pair is not like for like, its difference is not that of the memory system alone.",
            "Intervals are 95%, clustered by conversation, and not corrected for the number of pairs.",
        ],
    )
