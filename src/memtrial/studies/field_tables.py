"""The tables of a study of several publishers' result files. Runs are ranked only within one protocol."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from memtrial.analysis.paired import adjusted, compare_pair, rank
from memtrial.analysis.scored import Arm, arm_of
from memtrial.errors import UsageError
from memtrial.importing.output import claim_cells, import_record
from memtrial.io.files import scratch_folder
from memtrial.results import comparability
from memtrial.results.config import NOT_STATED
from memtrial.results.published import FieldStudy, LocomoStudy, Publisher, load_study
from memtrial.results.run_folder import RunFolder
from memtrial.studies import locomo
from memtrial.studies.field import by_config, pooled_arms, trials_label
from memtrial.tables import captions
from memtrial.tables.build import write_tables
from memtrial.tables.comparison import ranking_rows
from memtrial.tables.paired import PairedRow, paired_table
from memtrial.tables.table import Explanation, Table, percent, span

_AS_STORED = "Verdicts are as stored: no answer was judged again."
_OPTIONAL_TABLES = ("ranking", "against-baselines", "against-full-context", "products", "trials", "claims")
_WITHIN = "Scores of different groups are not comparable."


@dataclass(frozen=True)
class Group:
    """The runs of one protocol. It is named after their publishers."""

    name: str
    protocol: comparability.ProtocolGroup
    publishers: dict[str, Publisher]


def write_paired(study: FieldStudy, runs: Sequence[RunFolder], out: Path) -> list[str]:
    """Write the tables that need the per-question files, and return the names of their files."""
    groups = _groups(study, runs)
    sides = {group.name: pooled_arms(study, group.protocol.runs) for group in groups if group.protocol.rankable}
    who_ran = [_who_ran(group) for group in groups if len(sides.get(group.name, ())) > 1]
    paired = [replace(t, notes=t.notes + who_ran) for t in (_ranking(sides), _against_baselines(study, sides))]
    paired += [_against_full_context(study.against, runs)] if study.against else []
    for name in _OPTIONAL_TABLES:  # an earlier build may have had rows for it
        for suffix in ("md", "tex"):
            (out / f"{name}.{suffix}").unlink(missing_ok=True)
    return write_tables({table.name: table for table in paired if table.rows}, out)


def tables(study: FieldStudy, runs: Sequence[RunFolder]) -> list[Table]:
    """Return the tables that need only each run's config and metrics."""
    groups = _groups(study, runs)
    found = [
        _overall(study, groups),
        _claims(runs),
        _protocols(study, groups),
        _products(study, runs),
        _trials(study, runs),
    ]
    return [table for table in found if table.rows]


def _groups(study: FieldStudy, runs: Sequence[RunFolder]) -> list[Group]:
    groups: list[Group] = []
    for protocol in comparability.by_protocol(runs):
        publishers = {name: study.publishers[name] for name in (study.publisher_of(run.label) for run in protocol.runs)}
        earlier = sum(group.publishers.keys() == publishers.keys() for group in groups)
        groups.append(Group(", ".join(publishers) + (f" ({earlier + 1})" if earlier else ""), protocol, publishers))
    return groups


def _who_ran(group: Group) -> str:
    systems = {run.config.system.name for run in group.protocol.runs}
    clauses = []
    for name, publisher in group.publishers.items():
        own = "one of these systems" if len(systems) > 1 else "this system"
        sells = any(map(publisher.is_vendor_of, systems))
        clauses.append(f"{name}, which sells {own} ({publisher.sells})" if sells else name)
    return f"The group {group.name} was run by {'; and by '.join(clauses)}."


def _overall(study: FieldStudy, groups: Sequence[Group]) -> Table:
    rows, noted = [], defaultdict(list)
    for group in groups:
        runs = group.protocol.runs
        for run in sorted(runs, key=lambda run: -(run.metrics.score or 0)) if group.protocol.rankable else runs:
            metrics, kind = run.metrics, "baseline" if study.runs[run.label].baseline else "product"
            stated = [run.config.system.name, kind, run.config.name_of("model") or NOT_STATED]
            rows.append([group.name, run.label, *stated, captions.size_of(metrics), percent(metrics.score)])
            rows[-1].append(span(metrics.ci95))
            for note in dict.fromkeys([*study.runs[run.label].notes, *import_record(run).notes]):
                noted[note].append(run.label)
            for claim in import_record(run).claims:
                if claim.recount is not None and not claim.holds:
                    noted[f"{claim.source} claims {claim.value:.2%}; the rows give {claim.recount:.2%}."].append(
                        run.label
                    )
    runs = [run for group in groups for run in group.protocol.runs]
    return Table(
        "overall",
        "Published runs, recounted from their rows and grouped by protocol, in percent.",
        ["Group", "Run", "System", "Kind", "Model", "n", "Score", "95% interval"],
        rows,
        [
            f"{_AS_STORED} A group has one set of questions and one judge. {_WITHIN}",
            *map(_who_ran, groups),
            *(
                f"{g.name}: not ranked, since the {' and '.join(g.protocol.unknown)} is not stated in full."
                for g in groups
                if g.protocol.unknown
            ),
            *captions.interval_notes(runs),
            *(f"{', '.join(labels)}: {note}" for note, labels in noted.items()),
        ],
        stub=2,
    )


def _claims(runs: Sequence[RunFolder]) -> Table:
    return Table(
        "claims",
        "What is claimed for each run, beside the recount of its rows, in percent.",
        ["Run", "Source of the claim", "Measure", "Claimed", "Recounted", "Finding"],
        [
            [run.label, *claim_cells(claim)]
            for run in runs
            for claim in import_record(run).claims
            if not (claim.holds and claim.source.startswith("the header"))
        ],
        ["The totals in each file's own header agree with its rows, unless they are listed."],
    )


def _protocols(study: FieldStudy, groups: Sequence[Group]) -> Table:
    def cells(run: RunFolder) -> list[str]:
        config, imported = run.config, import_record(run)
        return [
            captions.dataset_of(run),
            *(config.name_of(part) or NOT_STATED for part in ("model", "prompt")),
            config.judge.name if config.judge.stated else NOT_STATED,
            config.judge.model or NOT_STATED,
            str(len(run.metrics.repeat_scores)),
            ", ".join(f"{count:,} {kind}" for kind, count in imported.rows.items() if count) or "none",
            percent(imported.set_apart.score),
            percent(imported.counted_wrong.score),
        ]

    return Table(
        "protocols",
        "What each publisher states of its protocol, and each run's rows that are not sound.",
        [
            *("Group", "Run", "Dataset", "Model", "Answer prompt", "Judge", "Judge model", "Verdicts per question"),
            *("Unsound rows", "Score with those apart", "Score with those wrong"),
        ],
        [[group.name, run.label, *cells(run)] for group in groups for run in group.protocol.runs],
        [f"{name}: {publisher.source}" for name, publisher in study.publishers.items() if publisher.source],
        stub=2,
    )


def _products(study: FieldStudy, runs: Sequence[RunFolder]) -> Table:
    by_system = defaultdict(list)
    for run in runs:
        if run.metrics.score is not None and run.config.system.name != NOT_STATED:
            by_system[run.config.system.name].append(run)
    rows, notes = [], []
    for system, same in by_system.items():
        if len({study.publisher_of(run.label) for run in same}) > 1:
            scores = [run.metrics.value for run in same]
            notes.append(f"{system} spans {percent(min(scores))} to {percent(max(scores))}.")
            for run in same:
                name = study.publisher_of(run.label)
                by = f"{name} (its vendor)" if study.publishers[name].is_vendor_of(system) else name
                stated = [run.config.name_of("model") or NOT_STATED, run.config.judge.model or NOT_STATED]
                measured = [captions.size_of(run.metrics), percent(run.metrics.score), span(run.metrics.ci95)]
                rows.append([system, run.label, by, *stated, *measured])
    return Table(
        "products",
        "The same system as run by different publishers, in percent.",
        ["System", "Run", "Run by", "Model", "Judge model", "n", "Score", "95% interval"],
        rows,
        [
            *notes,
            "The runs differ in protocol, and may differ in the system's version and settings. This is no ranking.",
        ],
        stub=2,
    )


def _trials(study: FieldStudy, runs: Sequence[RunFolder]) -> Table:
    rows = []
    for same in by_config(study, runs):
        if len(scores := [run.metrics.score or 0 for run in same]) > 1:
            spread = (statistics.fmean(scores), max(scores) - min(scores), statistics.stdev(scores))
            names = [trials_label(same), study.publisher_of(same[0].label)]
            rows.append([*names, ", ".join(map(percent, scores)), *map(percent, spread)])
    return Table(
        "trials",
        "The spread among trials of one system, in percent.",
        ["System", "Run by", "Each trial", "Mean", "Range", "Standard deviation"],
        rows,
        [Explanation("A run's interval is for the choice of episodes. This spread is what running again changes.")],
    )


def _ranking(sides: dict[str, list[Arm]]) -> Table:
    columns = ["Run", "Rank", "n", "Score", "95% interval", "Cannot be told from"]
    return Table(
        "ranking",
        "The ranking within each protocol, in percent.",
        ["Group", *columns],
        [[name, *row] for name, arms in sides.items() if len(arms) > 1 for row in ranking_rows(rank(arms), columns)],
        [f"{_WITHIN} Ties are by paired tests clustered by episode, with Holm's correction within the group."],
        stub=2,
    )


def _against_baselines(study: FieldStudy, sides: dict[str, list[Arm]]) -> Table:
    rows = []
    for name, arms in sides.items():
        baselines = [arm for arm in arms if study.runs[arm.runs[0].label].baseline]
        pairs = [(arm, baseline) for baseline in baselines for arm in arms if arm not in baselines]
        for (arm, baseline), pair in zip(pairs, adjusted([compare_pair(*both) for both in pairs]), strict=True):
            rows.append(PairedRow([name, pair.a, pair.b], pair, (arm.runs[0], baseline.runs[0])))
    return paired_table(
        "against-baselines",
        "Each system minus the plain baselines of its own group, in points, question by question.",
        ["Group", "Run", "Baseline"],
        ["n", "Difference", "95% interval", "Finding", "Also differs in"],
        rows,
        ["Intervals are clustered by episode. Only the findings have Holm's correction, within the group."],
        stub=3,
    )


def _against_full_context(name: str, runs: Sequence[RunFolder]) -> Table:
    if not isinstance(published := load_study(name), LocomoStudy):
        raise UsageError(f"against: {name} is no study of full-context runs, as locomo-full-context is.")
    with scratch_folder() as scratch:
        locomo.rebuild(name, published, scratch)
        baselines = [arm_of(RunFolder(scratch / label)) for label in published.runs]
        return paired_table(
            "against-full-context",
            "Each run minus each published full-context run, in points, question by question.",
            ["Run", "Full context"],
            ["Score", "Its score", "Difference", "95% interval", "n", "Like for like"],
            [
                PairedRow([arm.label, baseline.label], compare_pair(arm, baseline), (arm.runs[0], baseline.runs[0]))
                for arm in map(arm_of, runs)
                for baseline in baselines
                if arm.rows and arm.dataset.sha256 == baseline.dataset.sha256
            ],
            [
                _AS_STORED,
                "Where a pair is not like for like, its difference is not that of the memory system alone.",
                "Intervals are 95%, clustered by conversation, and not corrected for the number of pairs.",
            ],
        )
