"""The report's sections on probes, categories and cost, and its table of protocols.

A section is made for the runs of one dataset, as scores on different data share no axis.
"""

import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from memtrial.analysis.cost import cost_of, dollars_per_thousand
from memtrial.analysis.scored import NothingSharedError, arm_of, pooled
from memtrial.io.console import counted
from memtrial.protocols import average_of, benchmark_of
from memtrial.protocols.memoryagentbench import SUBTASKS, centric_metrics
from memtrial.report.figures import Band, Row, heat_map
from memtrial.report.html import Chart, Section
from memtrial.report.plots import scatter
from memtrial.results.comparability import by_protocol, protocols
from memtrial.results.metrics import Estimate, Summary
from memtrial.results.run_folder import RunFolder
from memtrial.results.trials import group_trials, trials_label
from memtrial.tables import captions, memoryagentbench, scores
from memtrial.tables.decision import decision_tables
from memtrial.tables.table import MISSING, Table, number, percent, span

_MOST_CATEGORIES = 40


def row_of(label: str, estimate: Estimate) -> Row:
    if estimate.score is None:
        return Row(label, None, None, "no score")
    ends, stated = estimate.ci95.ends, percent(estimate.score)
    if not ends:
        return Row(label, 100 * estimate.score, None, stated)
    bar = (100 * max(ends[0], 0), 100 * min(ends[1], 1))
    return Row(label, 100 * estimate.score, bar, f"{stated}  ({span(estimate.ci95)})")


def by_dataset(runs: Sequence[RunFolder]) -> dict[str, list[RunFolder]]:
    """Group runs by dataset, best first within each."""
    names = {run: _dataset_name(run, runs) for run in runs}
    groups: dict[str, list[RunFolder]] = {name: [] for name in names.values()}
    for run in sorted(runs, key=lambda run: 1 if run.metrics.score is None else -run.metrics.score):
        groups[names[run]].append(run)
    return groups


def _dataset_name(run: RunFolder, runs: Sequence[RunFolder]) -> str:
    """Name a run's dataset. Users' own files share one name, so those with other categories add their hash."""
    name, dataset = captions.dataset_of(run), run.config.dataset
    if centric_metrics(run.metrics):  # a system's runs of the splits make one row
        return dataset.name
    if dataset.synthetic or not dataset.sha256 or benchmark_of(dataset.name, dataset.target).name:
        return name
    kinds: dict[str | None, set[str]] = {}
    for other in (other for other in runs if captions.dataset_of(other) == name):
        kinds.setdefault(other.config.dataset.sha256, set()).update(other.metrics.by_category)
    return name if all(each == kinds[dataset.sha256] for each in kinds.values()) else f"{name} {dataset.sha256[:8]}"


def joined(by_name: Mapping[str, Section | None]) -> Section:
    """Join the sections of several datasets into one. A second figure of a kind is NAME-2."""
    sections = {dataset: section for dataset, section in by_name.items() if section}
    charts, uses = [], Counter[str]()
    for dataset, section in sections.items():
        for chart in section.charts:
            uses[chart.name] += 1
            name = f"{chart.name}-{uses[chart.name]}" if uses[chart.name] > 1 else chart.name
            charts.append(replace(chart, name=name, dataset=dataset if len(by_name) > 1 else ""))
    first, *_ = same = sections.values()
    lead = " ".join(dict.fromkeys(section.lead for section in same))
    return replace(first, lead=lead, charts=charts, tables=[table for section in same for table in section.tables])


def decision(runs: Sequence[RunFolder], *, timed: bool) -> Section | None:
    """Return the table for choosing a system, if the runs are on probes."""
    lead = "What each system remembers, what it gives away, and what it costs, on probes planted in the logs."
    tables = decision_tables(runs, timed=timed)
    return Section("decision", "Decision", lead, tables=tables) if tables else None


def categories(dataset: str, runs: Sequence[RunFolder], doubted: Mapping[RunFolder, Collection[str]]) -> Section:
    """Return the section on categories. `doubted` has those of each run whose score the audit doubts."""
    if all(run.metrics.score is None for run in runs):
        return Section("categories", "Categories", f"No run on {dataset} has a score.")
    titles, average = category_titles(runs[0]), average_of(runs[0].config.dataset)
    every = dict.fromkeys(name for run in runs for name in _largest_first(run.metrics.by_category))
    groups = {
        group: [n for n in members if n in every] for group, members in (average.groups if average else {}).items()
    }
    names = list(dict.fromkeys([*(name for members in groups.values() for name in members), *every]))[:_MOST_CATEGORIES]
    rows = {captions.label_of(run): [_value(run.metrics.by_category.get(name)) for name in names] for run in runs}
    bands = [
        Band(titles.get(group, group), group, size)
        for group, members in groups.items()
        if (size := len(set(members) & set(names)))
    ]
    caption = "Score in percent; a stronger blue is higher. The table has each cell's interval and n." + _protocol_note(
        runs
    )
    if len(names) < len(every):
        caption += f" The figure has the first {len(names)} of {len(every):,} categories."
    for group, members in groups.items():
        if members and group in titles:
            caption += f" {_titled(group, titles)}: {', '.join(_titled(name, titles) for name in members)}."
    cells = {
        (captions.label_of(run), at) for run in runs for at, name in enumerate(names) if name in doubted.get(run, ())
    }
    draw = partial(heat_map, rows, [titles.get(name, name) for name in names], bands=bands, doubted=cells)
    chart = Chart("categories", draw, caption, [scores.categories(runs, {}, [])], caveat=_doubts(runs, doubted))
    lead = "Where each run gains and loses. A small category has a wide interval."
    return Section("categories", "Categories", lead, [*_competencies(runs, titles, doubted), chart])


def _doubts(runs: Sequence[RunFolder], doubted: Mapping[RunFolder, Collection[str]]) -> str:
    if not (counts := Counter(name for run in runs for name in doubted.get(run, ()))):
        return ""
    where = ", ".join(f"{name} in {counted(count, 'run')}" for name, count in counts.most_common())
    return f"A score with ? is doubtful: the judge gave 0 to many answers that contain the gold ({where})."


def _competencies(
    runs: Sequence[RunFolder], titles: Mapping[str, str], doubted: Mapping[RunFolder, Collection[str]]
) -> list[Chart]:
    """Return the figure of MemoryAgentBench's four competencies, if the runs are of that benchmark."""
    if not (own := [run for run in runs if centric_metrics(run.metrics)]):
        return []
    (table,) = (table for table in memoryagentbench.competency_tables(own) if table.name == "competencies")
    codes = table.header[1:]
    rows = {
        row.label: [None if row.lacks_part_of(code) else _value(row.by_competency.get(code)) for code in codes]
        for row in memoryagentbench.join_splits(own)
    }
    columns = [_titled(code, titles) for code in codes]
    caption = "Score in percent by competency, which is the mean of its subtasks. A dash means that one was not run."
    table = replace(table, header=[table.header[0], *columns])
    cells = {
        (row.label, codes.index(SUBTASKS[name].competency))
        for row in memoryagentbench.join_splits(own)
        for run in row.runs
        for name in SUBTASKS.keys() & doubted.get(run, ())
    }
    return [
        Chart(
            "competencies",
            partial(heat_map, rows, columns, doubted=cells),
            caption,
            [table],
            caveat=_doubts(own, doubted),
        )
    ]


def category_titles(run: RunFolder) -> Mapping[str, str]:
    """Return the words for those categories and groups that a run's benchmark names by a code."""
    return benchmark_of(run.config.dataset.name, run.config.dataset.target).titles


def _protocol_note(runs: Sequence[RunFolder]) -> str:
    """Return a sentence for a figure that has runs of several protocols, or of an unknown one."""
    first, *others = by_protocol(runs)
    alike = len(runs) == 1 or (first.rankable and not others)
    return "" if alike else " These runs are not all known to share a protocol; the ranking shows which do."


def _titled(name: str, titles: Mapping[str, str]) -> str:
    return f"{titles[name]} ({name})" if name in titles else name


def _value(estimate: Estimate | None) -> float | None:
    return row_of("", estimate).value if estimate else None


def cost(dataset: str, runs: Sequence[RunFolder]) -> Section:
    """Return the section on cost, with one point for the trials of each config."""
    configs = list(pooled_rows(runs))
    dollars = [_mean(map(dollars_per_thousand, trials)) for trials, _, _ in configs]
    tokens = [_mean(run.metrics.lengths.mean_context_tokens for run in trials) for trials, _, _ in configs]
    rows, note, charts = [row for _, row, _ in configs], _protocol_note(runs), []
    if any(dollars):
        meaning = "Dollars are for the memory system and the answering model, at list prices."
        if unseen := [run.label for run in runs if cost_of(run).at_least]:
            meaning += f" Lower bounds, as in some phase no call of the system was seen: {', '.join(unseen)}."
        decimals = 2 if min(filter(None, dollars)) >= 0.1 else 3
        charts += _against("cost", "Dollars per 1,000 questions", decimals, meaning + note, rows, dollars)
    if not charts or len(set(tokens) - {None}) > 1:
        meaning = "Tokens are a mean over questions, at four characters per token."
        charts += _against("context", "Context tokens per question", 0, meaning + note, rows, tokens)
    lead = "What each score took. Higher and further left is better."
    unknown = f"No scored run on {dataset} records its cost or its context."
    return Section("cost", "Cost", lead if charts else unknown, charts)


def finished(runs: Iterable[RunFolder]) -> list[RunFolder]:
    """Leave out the races that stopped early, since a stop exaggerates the score."""
    return [run for run in runs if not run.metrics.stopped_early]


def pooled_rows(runs: Sequence[RunFolder]) -> Iterator[tuple[list[RunFolder], Row, int]]:
    """Yield each config's trials, with their score and its n. Trials that lack per-question files stay apart."""
    for run in runs:
        if (race := run.metrics.race) and run.metrics.stopped_early:  # it has a decision, and no score to draw
            yield [run], Row(captions.label_of(run), None, None, f"race: {race.decision or 'undecided'}"), race.asked
    for trials in group_trials(finished(runs)):
        if trials[1:] and all(run.has_questions and run.metrics.scored for run in trials):
            with suppress(NothingSharedError):
                pool = pooled(trials_label(trials), [arm_of(run) for run in trials])
                marks = dict.fromkeys(mark for run in trials for mark in captions.marks_of(run))
                label = f"{pool.label} ({'; '.join(marks)})" if marks else pool.label
                yield trials, row_of(label, pool.mean(pool.rows)), len(pool.counted([(row,) for row in pool.rows]))
                continue
        yield from (([run], row_of(captions.label_of(run), run.metrics), captions.in_score(run)[0]) for run in trials)


def _mean(amounts: Iterable[float | None]) -> float | None:
    every = list(amounts)
    known = [amount for amount in every if amount is not None]
    return statistics.fmean(known) if len(known) == len(every) else None


def _against(
    name: str, axis: str, decimals: int, meaning: str, scored: Sequence[Row], amounts: Sequence[float | None]
) -> list[Chart]:
    rows = list(zip(amounts, scored, strict=True))
    if not (points := [(amount, row) for amount, row in rows if amount is not None and row.value is not None]):
        return []
    caption = f"Bars are 95% intervals. {meaning}"
    if unknown := [row.label for amount, row in rows if amount is None]:
        caption += f" Not known, and so not drawn: {', '.join(unknown)}."
    cells = [[row.label, MISSING if row.value is None else row.stated, number(n, decimals)] for n, row in rows]
    table = Table(name, f"Score against {axis.lower()}.", ["Run", "Score (95% interval)", axis], cells)
    return [Chart(name, partial(scatter, points, axis), caption, [table])]


def _largest_first(by_category: Mapping[str, Summary]) -> list[str]:
    return sorted(by_category, key=lambda name: (-by_category[name].questions, name))


def protocol_table(runs: Sequence[RunFolder]) -> Table:
    """Return a table with a column for each part in which the runs differ, and a note of the rest."""
    # Here a whole benchmark has this part too, and "subset" would say that it is not whole.
    parts = {"scope" if part == "subset" else part: values for part, values in protocols(runs).items()}
    varying = {part: values for part, values in parts.items() if len(set(values)) > 1}
    shared = "; ".join(f"{part}: {values[0]}" for part, values in parts.items() if part not in varying)
    return Table(
        "protocols",
        "The settings in which the runs differ.",
        ["Run", *(part.capitalize() for part in varying)],
        [list(row) for row in zip((run.label for run in runs), *varying.values(), strict=True)] if varying else [],
        [f"For every run \N{EM DASH} {shared}."] if shared else [],
    )
