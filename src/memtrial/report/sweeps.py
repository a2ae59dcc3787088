"""The report's section on sweeps: the score against each numeric setting in which otherwise equal runs differ."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from memtrial.report.figures import Row
from memtrial.report.html import Chart, Section
from memtrial.report.plots import MOST_CURVES, curves
from memtrial.report.sections import pooled_rows
from memtrial.results.comparability import ProtocolGroup
from memtrial.results.run_folder import RunFolder
from memtrial.results.settings import shown, telling_apart, varying
from memtrial.results.trials import settings_of, without_copies
from memtrial.tables import captions
from memtrial.tables.table import Table

Settings = Mapping[str, Any]


class _Score(NamedTuple):
    """The score of one config, over its trials."""

    settings: Settings
    row: Row
    questions: int
    trials: int
    leaks: Row | None  # the percent of questions that leaked, over all trials


def sweeps(groups: Sequence[ProtocolGroup]) -> Section | None:
    """Return the section for one dataset, or None if no number was swept. A figure holds one protocol."""
    charts = []
    for group in (group for group in groups if group.rankable):
        runs = [run for run in group.runs if run.metrics.score is not None]
        scores = list(_scores(runs))
        for key in varying([score.settings for score in scores]):
            series = list(_series(scores, key).items())
            parts = (dict(series[at : at + MOST_CURVES]) for at in range(0, len(series), MOST_CURVES))
            charts += [chart for part in parts for chart in (_chart(key, part, runs), *_leak_charts(key, part))]
    lead = "How the score changes with one setting. Along a line, all the other settings stay the same."
    return Section("sweeps", "Sweeps", lead, charts) if charts else None


def _scores(runs: Sequence[RunFolder]) -> Iterator[_Score]:
    """Yield a score for each config. Of trials that cannot be pooled, the first stands."""
    seen = set()
    for trials, row, size in pooled_rows(without_copies(runs)):
        if (config := repr(settings := settings_of(trials[0]))) not in seen:
            seen.add(config)
            yield _Score(settings, row, size, len(trials), _leak_row(trials))


def _leak_row(trials: Sequence[RunFolder]) -> Row | None:
    found = [run.metrics.leaks for run in trials if run.metrics.leaks]
    count, questions = sum(leaks.count for leaks in found), sum(leaks.questions for leaks in found)
    return Row("", 100 * count / questions, None, f"{count:,} of {questions:,}") if questions else None


def _series(scores: Sequence[_Score], key: str) -> dict[str, list[_Score]]:
    """Group the scores that differ only in the number under `key`, and name each group by its other settings."""
    lines = defaultdict(list)
    for score in scores:
        if type(score.settings.get(key)) in (int, float) and not key.endswith("seed"):
            lines[repr(sorted({**score.settings, key: None}.items()))].append(score)
    swept = [sorted(line, key=lambda score: score.settings[key]) for line in lines.values() if len(line) > 1]
    names = telling_apart([{**line[0].settings, key: None} for line in swept]) or ["system"]
    return {
        ", ".join(f"{name}={shown(name, line[0].settings.get(name))}" for name in names): line
        for line in sorted(swept, key=lambda line: -max(score.row.value or 0 for score in line))
    }


def _chart(key: str, series: Mapping[str, Sequence[_Score]], runs: Sequence[RunFolder]) -> Chart:
    points = {name: [(score.settings[key], score.row) for score in line] for name, line in series.items()}
    cells = [
        [name, str(score.settings[key]), score.row.stated, f"{score.questions:,}", str(score.trials)]
        for name, line in series.items()
        for score in line
    ]
    heading = captions.score_caption(f"Score against {key}", runs)
    table = Table("sweep", heading, ["Series", key, "Score (95% interval)", "n", "Trials"], cells)
    caption = f"{heading} Bars are 95% intervals."
    if any(score.trials > 1 for line in series.values() for score in line):
        caption += " The trials of a setting are pooled."
    return Chart("sweep", partial(curves, points, key), caption, [table])


def _leak_charts(key: str, series: Mapping[str, Sequence[_Score]]) -> list[Chart]:
    """Return the figure of leaks against the setting, if the runs were searched for any."""
    points = {name: [(s.settings[key], s.leaks) for s in line if s.leaks] for name, line in series.items()}
    if not all(len(line) > 1 for line in points.values()):
        return []
    cells = [[name, str(amount), row.stated] for name, line in points.items() for amount, row in line]
    heading = f"Questions that leaked a forgotten or another user's value, against {key}. Lower is better."
    table = Table("sweep-leaks", heading, ["Series", key, "Leaks"], cells)
    return [Chart("sweep-leaks", partial(curves, points, key, measure="Questions that leaked (%)"), heading, [table])]
