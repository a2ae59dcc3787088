"""The tables of what memtrial computed."""

from collections.abc import Callable, Sequence
from functools import partial

from memtrial.analysis.doubts import LEAKS
from memtrial.errors import UsageError
from memtrial.results.metrics import Estimate, Summary
from memtrial.results.run_folder import ANSWERS, EVAL_RESULTS, METRICS, RunFolder
from memtrial.tables import captions, costs
from memtrial.tables.decision import leaks_of
from memtrial.tables.table import MISSING, Explanation, Table, number, percent, span


def with_interval(measure: Estimate | None) -> str:
    if measure is None:
        return MISSING
    score = percent(measure.score)
    if isinstance(measure, Summary) and len(measure.repeat_scores) > 1:
        score += f" ± {percent(measure.repeat_deviation)}"
    return score if measure.se is None else f"{score} ({span(measure.ci95)})"


def name_of(group: str) -> Callable[[RunFolder], str]:
    """Name the system, model or prompt that made a run's answers, also where the run only judges them again."""

    def name(run: RunFolder) -> str:
        made = getattr(run.config.answering, group)
        return run.metrics.answered_by(group) or (made.name if made else MISSING)

    return name


COLUMNS: dict[str, tuple[str, Callable[[RunFolder], str]]] = {
    "run": ("Run", captions.label_of),
    "dataset": ("Dataset", captions.dataset_of),
    "system": ("System", name_of("system")),
    "kind": ("Kind", captions.kind_of),
    "model": ("Model", name_of("model")),
    "prompt": ("Prompt", name_of("prompt")),
    "judge": ("Judge", captions.judge_of),
    "score": ("Score", lambda run: percent(run.metrics.score)),
    "interval": ("95% interval", lambda run: span(run.metrics.ci95)),
    "n": ("n", captions.score_size),
    "deviation": ("Judge ±", lambda run: percent(run.metrics.repeat_deviation)),
    "majority": ("Majority vote", lambda run: percent(run.metrics.majority_vote)),
    "repeats": ("Each repeat", lambda run: ", ".join(map(percent, run.metrics.repeat_scores)) or MISSING),
    "token_f1": ("Token F1", lambda run: with_interval(run.metrics.token_f1)),
    "evidence_recall": ("Evidence recall", lambda run: with_interval(run.metrics.evidence_recall)),
    "hit_rate": ("Hit rate", lambda run: with_interval(run.metrics.evidence_hit_rate)),
    "k": ("k", lambda run: number(run.metrics.lengths.mean_passages, 1)),
    "abstention": ("Abstention", lambda run: with_interval(run.metrics.abstention)),
    "leaks": (LEAKS, leaks_of),
    "category_mean": ("Mean of categories", lambda run: with_interval(run.metrics.category_mean)),
    "context_tokens": ("Context tokens", lambda run: number(run.metrics.lengths.mean_context_tokens)),
    "tool_calls": ("Tool calls", lambda run: number(run.metrics.lengths.mean_tool_calls, 1)),
    **costs.COLUMNS,
}
BRIEF = ("run", "score", "interval", "n")
JUDGE_NOISE = Explanation("± is the deviation among the judge's repeats: its noise, not sampling error.")


def extra_columns(runs: Sequence[RunFolder]) -> dict[str, tuple[str, Callable[[RunFolder], str]]]:
    """Return a column for each extra metric that any of the runs has."""

    def cell(name: str, run: RunFolder) -> str:
        measure = run.metrics.extra.get(name)
        fewer = f", n = {measure.questions:,}" if measure and measure.questions != run.metrics.scored else ""
        return with_interval(measure) + fewer

    names = dict.fromkeys(name for run in runs for name in run.metrics.extra)
    return {f"metrics.{name}" if name in COLUMNS else name: (name, partial(cell, name)) for name in names}


def overall(runs: Sequence[RunFolder], columns: Sequence[str] | None = None) -> Table:
    columns = columns or _default_columns(runs)
    columns = [name for column in columns for name in (costs.COLUMNS if column == "costs" else [column])]
    known = COLUMNS | extra_columns(runs)
    if unknown := [column for column in columns if column not in known]:
        raise UsageError(f"There is no column {unknown[0]!r}. Choose from: {', '.join(known)}, costs.")
    if "kind" not in columns and any(run.config.system.method for run in runs):
        columns = [*columns[:1], "kind", *columns[1:]]
    notes = captions.interval_notes(runs)
    if "kind" in columns:
        notes += captions.kind_notes(runs)
    notes += captions.average_notes(runs)
    if "k" in columns:
        notes.append(
            Explanation("k is the mean number of passages retrieved, at which recall and hit rate are measured.")
        )
    if "deviation" in columns:
        notes.append(JUDGE_NOISE)
    if "evidence_recall" in columns:
        sizes = dict.fromkeys(f"{run.metrics.evidence_recall.questions:,}" for run in runs)
        notes.append(Explanation(f"Evidence recall is over the {', '.join(sizes)} questions that name evidence turns."))
    if "context_tokens" in columns:
        notes.append(Explanation("Context tokens are a mean over questions, at four characters per token."))
    if "tool_calls" in columns:
        notes.append(
            Explanation("Tool calls are a mean over the answered questions. What they returned is the context.")
        )
    notes += costs.notes(columns, runs)
    if "run" not in columns:
        notes += [f"{label}." for run in runs if (label := captions.label_of(run)) != run.label]
    header = [known[column][0] for column in columns]
    return Table(
        "overall",
        captions.score_caption("Score in percent", runs),
        header,
        [[known[column][1](run) for column in columns] for run in runs],
        notes + captions.caveats(runs, header),
    )


def _default_columns(runs: Sequence[RunFolder]) -> list[str]:
    """Choose the columns: the parts that differ, unless the labels say so, then judge noise or retrieval."""
    differing = []
    for group in ("dataset", "system", "model", "prompt", "judge"):
        values = [COLUMNS[group][1](run) for run in runs]
        if len(set(values)) > 1 and values != [run.label for run in runs]:
            differing.append(group)
    extra = ["token_f1", "context_tokens"]
    if any(len(run.metrics.repeat_scores) > 1 for run in runs):
        extra = ["deviation", "majority", "repeats"]
    elif any(run.metrics.evidence_recall.questions for run in runs):
        extra[1:1] = ["evidence_recall", "hit_rate", "k"]
    abstention = ["abstention"] if any(run.metrics.abstention for run in runs) else []
    extra += ["tool_calls"] if any(run.metrics.lengths.mean_tool_calls for run in runs) else []
    leaks = ["leaks"] if any(run.metrics.leaks for run in runs) else []
    return ["run", *differing, *BRIEF[1:], *leaks, *extra_columns(runs), *abstention, *extra]


def categories(runs: Sequence[RunFolder], claimed: dict[str, dict[str, float]], sources: list[str]) -> Table:
    """Return the table of scores by category. `claimed` maps a row's label to its percentages by category."""
    found = [name for run in runs for name in sorted(run.metrics.by_category)]
    names = list(dict.fromkeys([*(name for scores in claimed.values() for name in scores), *found]))
    header, columns = ["Run"], []
    for name in names:
        measures = [run.metrics.by_category.get(name) for run in runs]
        sizes = {measure.scored for measure in measures if measure}
        shared = len(sizes) == 1
        header.append(f"{name} (n = {min(sizes):,})" if shared else name)
        cells = [with_interval(m) + ("" if shared else f", n = {m.scored:,}") if m else MISSING for m in measures]
        columns.append(cells + [number(scores.get(name), 2) for scores in claimed.values()])
    labels = [*map(captions.label_of, runs), *claimed]
    noise: list[str] = [JUDGE_NOISE] if any(len(run.metrics.repeat_scores) > 1 for run in runs) else []
    return Table(
        "categories",
        captions.caption("Score in percent by category", runs),
        header,
        [list(row) for row in zip(labels, *columns, strict=True)],
        captions.interval_notes(runs) + noise + sources + captions.caveats(runs),
    )


def tokens(runs: Sequence[RunFolder]) -> Table:
    lengths = {
        "mean_prompt_tokens": 0,
        "mean_completion_tokens": 1,
        "mean_context_words": 0,
        "mean_answer_words": 1,
        "median_answer_words": 1,
    }
    return Table(
        "tokens",
        captions.caption("Tokens and words a question", runs),
        ["Run", *(name.replace("_", " ").capitalize() for name in lengths)],
        [
            [
                captions.label_of(run),
                *(number(getattr(run.metrics.lengths, n), places) for n, places in lengths.items()),
            ]
            for run in runs
        ],
        ["Tokens are as the provider counted them.", *captions.caveats(runs)],
    )


def hashes(runs: Sequence[RunFolder]) -> Table:
    rows = []
    for run in runs:
        names = [EVAL_RESULTS] if EVAL_RESULTS in run.sums else [ANSWERS, METRICS]
        rows += [[captions.label_of(run), name, run.sums.get(name, MISSING)] for name in names]
    return Table(
        "hashes",
        captions.caption("SHA256 of each result", runs),
        ["Run", "File", "SHA256"],
        rows,
        captions.caveats(runs),
    )
