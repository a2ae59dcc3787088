"""Run folders as a pandas DataFrame."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas

from memtrial.analysis.cost import ingestion, model_call, own_calls
from memtrial.analysis.metrics import question_frame
from memtrial.diagnosis.classes import class_column
from memtrial.errors import UsageError
from memtrial.results.lookup import distinct_run_paths
from memtrial.results.run_folder import RunFolder, find_runs
from memtrial.results.run_labels import make_labels_unique
from memtrial.results.settings import PARTS, flat_settings, varying

Folder = str | os.PathLike[str]
_OF_AN_ANSWER = ("question", "golds", "answer", "cut_off", "prompt_tokens", "completion_tokens", "context_tokens")
_TYPES = dict.fromkeys(("score", "token_f1", "evidence_recall", "ingest_tokens", "tokens", "dollars"), "float64")
_TYPES |= dict.fromkeys(("trial", "prompt_tokens", "completion_tokens", "context_tokens"), "Int64")


def load_runs(*folders: Folder | Iterable[Folder]) -> pandas.DataFrame:
    """Return a row for each run and question. Each folder is a run folder, or a folder of them.

    `score` is the mean over the judge's repeats. It is NaN, never zero, where `status` is not "ok".
    `class` says why a wrong answer is wrong, as `memtrial diagnose` does.
    Each setting that differs among the runs is a column, such as `system.top_k`. `tokens` and `dollars` are a
    question's own, plus an equal share of the system's calls, so they sum to the run's cost.
    """
    given = [[folder] if isinstance(folder, str | os.PathLike) else folder for folder in folders]
    if not (runs := find_runs(distinct_run_paths(Path(folder) for group in given for folder in group))):
        raise UsageError('Name a run folder, or a folder of them: load_runs("results/runs").')
    make_labels_unique(runs)
    settings = {run.label: flat_settings(run.config.settings) for run in runs}
    frame = pandas.concat(map(_rows, runs), ignore_index=True)
    for key in varying(list(settings.values())):
        if key not in frame:
            frame[key] = pandas.Series([settings[label].get(key) for label in frame["run"]])
    return frame


def _costs(run: RunFolder) -> dict[str, Any]:
    def shared(amount: float | None, own: float | None = 0) -> float | None:
        return None if amount is None or own is None else amount / len(run.answers) + own

    system = ingestion(run) + own_calls(run, "query")
    calls = [model_call(run, answer.prompt_tokens, answer.completion_tokens) for answer in run.answers]
    return {
        "ingest_tokens": None if ingestion(run).at_least else shared(ingestion(run).tokens),
        "tokens": [shared(system.tokens, call.tokens) for call in calls],
        "dollars": [shared(system.dollars, call.dollars) for call in calls],
    }


def _rows(run: RunFolder) -> pandas.DataFrame:
    scored = question_frame(run.answers, run.scores)
    columns = {
        "run": run.label,
        **{part: run.config.name_of(part) for part in PARTS},
        "trial": run.config.trial,
        **{name: scored[name] for name in ("id", "episode", "cluster", "category", "status", "score", "verdicts")},
        **{name: [getattr(answer, name) for answer in run.answers] for name in _OF_AN_ANSWER},
        **{name: scored[name] for name in ("token_f1", "evidence_recall")},
        "class": class_column(run),
        **_costs(run),
    }
    return pandas.DataFrame(columns).astype(_TYPES)
