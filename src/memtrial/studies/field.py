"""A study of result files from several publishers, which ranks and tests runs only within one protocol."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from memtrial.analysis.paired import adjusted, compare_pair, rank
from memtrial.analysis.scored import Arm, arm_of, pooled
from memtrial.importing import Reader
from memtrial.importing.dataset_lookup import BenchmarksAtHand
from memtrial.importing.layouts import parse_mapping
from memtrial.importing.output import import_record
from memtrial.importing.recount import ImportOptions, import_run, one_run
from memtrial.io.console import say
from memtrial.results import comparability
from memtrial.results.config import NOT_STATED
from memtrial.results.published import FieldRun, FieldStudy, Publisher
from memtrial.results.run_folder import RunFolder
from memtrial.results.trials import group_trials
from memtrial.tables import captions
from memtrial.tables.build import write_tables
from memtrial.tables.comparison import ranking_rows
from memtrial.tables.paired import PairedRow, paired_table
from memtrial.tables.table import Explanation, Table, percent, span

_AS_STORED = "Verdicts are as stored: no answer was judged again."
_OPTIONAL_TABLES = ("ranking", "against-baselines", "products", "trials")
_WITHIN = "Scores of different groups are not comparable."


@dataclass(frozen=True)
class Group:
    """The runs of one protocol. It is named after their publishers."""

    name: str
    protocol: comparability.ProtocolGroup
    publishers: dict[str, Publisher]


def rebuild(study: FieldStudy, out: Path) -> list[str]:
    """Write one run folder per run. Returns the names of the tables that need the per-question files."""
    paths = {label: run.locate(study.publishers[study.publisher_of(label)].url) for label, run in study.runs.items()}
    benchmarks = BenchmarksAtHand(study.dataset)
    for label, run in study.runs.items():
        say(f"Rebuilding {out / label}")
        reader = Reader(parse_mapping([f"{name}={text}" for name, text in run.map.items()]), run.layout, benchmarks)
        files = one_run([file for path in paths[label] for file in reader.read(path)], run.cutoff, label)
        for mapping in dict.fromkeys(reader.inferred):
            say(f"The layout is not a known one. It was read as: {mapping}")
        settings = _settings(study.publishers[study.publisher_of(label)], run)
        import_run(files, out / label, ImportOptions(study.dataset, True, True, run.claims, settings))
    groups = _groups(study, [RunFolder(out / label) for label in study.runs])
    sides = {group.name: _sides(study, group) for group in groups if group.protocol.rankable}
    who_ran = [_who_ran(group) for group in groups if len(sides.get(group.name, ())) > 1]
    paired = [_ranking(sides), _against_baselines(study, sides)]
    for name in _OPTIONAL_TABLES:  # an earlier build may have had rows for it
        for suffix in ("md", "tex"):
            (out / f"{name}.{suffix}").unlink(missing_ok=True)
    return write_tables({t.name: replace(t, notes=t.notes + who_ran) for t in paired if t.rows}, out)


def tables(study: FieldStudy, runs: Sequence[RunFolder]) -> list[Table]:
    """Return the tables that need only each run's config and metrics."""
    groups = _groups(study, runs)
    found = [_overall(study, groups), _protocols(study, groups), _products(study, runs), _trials(study, runs)]
    return [table for table in found if table.rows]


def _settings(publisher: Publisher, run: FieldRun) -> dict[str, dict[str, Any]]:
    names = {"system": run.system, "model": run.model or publisher.model, "prompt": run.prompt or publisher.prompt}
    settings: dict[str, dict[str, Any]] = {part: {"name": name} for part, name in names.items() if name}
    if publisher.judge_model:
        settings["judge"] = {"model": publisher.judge_model}
    if publisher.judge:
        settings["judge"] = settings.get("judge", {}) | {"name": publisher.judge, "stated": True}
    return settings


def _groups(study: FieldStudy, runs: Sequence[RunFolder]) -> list[Group]:
    groups: list[Group] = []
    for protocol in comparability.by_protocol(runs):
        publishers = {name: study.publishers[name] for name in (study.publisher_of(run.label) for run in protocol.runs)}
        earlier = sum(group.publishers.keys() == publishers.keys() for group in groups)
        groups.append(Group(", ".join(publishers) + (f" ({earlier + 1})" if earlier else ""), protocol, publishers))
    return groups


def _by_config(study: FieldStudy, runs: Sequence[RunFolder]) -> list[list[RunFolder]]:
    """Put together the trials that one publisher made of one system."""
    trials = {run: n for run in runs if (n := study.runs[run.label].trial) is not None and run.metrics.scored}
    own = ([run for run in runs if run.label in publisher.runs] for publisher in study.publishers.values())
    return [same for published in own for same in group_trials(published, trials)]


def _trials_label(trials: Sequence[RunFolder]) -> str:
    return f"{trials[0].config.system.name} ({len(trials)} trials)"


def _sides(study: FieldStudy, group: Group) -> list[Arm]:
    scored = [run for run in group.protocol.runs if run.metrics.score is not None]
    return [
        pooled(_trials_label(same), list(map(arm_of, same))) if len(same) > 1 else arm_of(same[0])
        for same in _by_config(study, scored)
    ]


def _who_ran(group: Group) -> str:
    systems = {run.config.system.name for run in group.protocol.runs}
    clauses = []
    for name, publisher in group.publishers.items():
        own = "one of these systems" if len(systems) > 1 else "this system"
        clauses.append(f"{name}, which sells {own} ({publisher.sells})" if publisher.sells in systems else name)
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
            for note in (*study.runs[run.label].notes, *import_record(run).notes):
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


def _protocols(study: FieldStudy, groups: Sequence[Group]) -> Table:
    def cells(run: RunFolder) -> list[str]:
        config, faults = run.config, import_record(run).rows
        return [
            *(config.name_of(part) or NOT_STATED for part in ("model", "prompt")),
            config.judge.name if config.judge.stated else NOT_STATED,
            config.judge.model or NOT_STATED,
            str(len(run.metrics.repeat_scores)),
            ", ".join(f"{count:,} {kind}" for kind, count in faults.items() if count) or "none",
        ]

    return Table(
        "protocols",
        "What each publisher states of its protocol, and each run's rows that are not sound.",
        ["Group", "Run", "Model", "Answer prompt", "Judge", "Judge model", "Verdicts per question", "Unsound rows"],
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
                by = f"{name} (its vendor)" if study.publishers[name].sells == system else name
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
    for same in _by_config(study, runs):
        if len(scores := [run.metrics.score or 0 for run in same]) > 1:
            spread = (statistics.fmean(scores), max(scores) - min(scores), statistics.stdev(scores))
            names = [_trials_label(same), study.publisher_of(same[0].label)]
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
