"""What every table says about its runs: the data, the judge, n, and anything that qualifies a score."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from memtrial.analysis.served import adaptations, doubts
from memtrial.io.console import counted
from memtrial.protocols import average_of, benchmark_of
from memtrial.race.words import ABOUT_A_STOP, outcome
from memtrial.results.comparability import questions_held
from memtrial.results.config import NOT_STATED
from memtrial.results.metrics import CountedMeasure
from memtrial.results.run_folder import RunFolder
from memtrial.results.run_labels import without_trial
from memtrial.tables.table import Explanation, percent


def dataset_of(run: RunFolder) -> str:
    dataset = run.config.dataset
    if dataset.name == NOT_STATED:
        return "an unnamed dataset"
    return "synthetic data" if dataset.synthetic else with_variant(run)


def with_variant(run: RunFolder) -> str:
    """Return the dataset's name, with its size or split if it has one."""
    dataset = run.config.dataset
    variant = benchmark_of(dataset.name, dataset.target).variant_of(dataset.settings)
    return f"{dataset.name} ({variant})" if variant else dataset.name


def judge_of(run: RunFolder) -> str:
    judge = run.config.judge
    model = run.metrics.answered_by("judge") or judge.model
    model = ", ".join(map(str, [model, *judge.settings.get("also", ())]))
    return f"{judge.name} ({model}, {counted(judge.repeats, 'repeat')})" if judge.model else judge.name


def kind_of(run: RunFolder) -> str:
    """Say whether the system wrote the answers itself, or gave a context to the run's model."""
    return "answers" if run.config.answering.system.answers_itself else "retrieves"


def size_of(measure: CountedMeasure) -> str:
    scored, questions = measure.scored, measure.questions
    return f"{questions:,}" if scored == questions else f"{scored:,} of {questions:,}"


def in_score(run: RunFolder) -> tuple[int, int]:
    """Count the questions that have a weight in a run's score: those that were scored, and all of them."""
    metrics, average = run.metrics, average_of(run.config.dataset)
    names = metrics.by_category.keys()
    aside = [metrics.by_category[name] for name in names - (average.counted(names) if average else names)]
    return metrics.scored - sum(of.scored for of in aside), metrics.questions - sum(of.questions for of in aside)


def score_size(run: RunFolder) -> str:
    scored, questions = in_score(run)
    return f"{questions:,}" if scored == questions else f"{scored:,} of {questions:,}"


def score_caption(subject: str, runs: Sequence[RunFolder]) -> str:
    """Return the caption of a figure of the runs' scores, with the n of those."""
    return caption(subject, runs, [in_score(run)[1] for run in runs])


def has_no_llm_reader(run: RunFolder) -> bool:
    model = run.config.answering.model
    return bool(model and model.target == "memtrial.models.extractive.Extractive")


def marks_of(run: RunFolder) -> list[str]:
    """Return what must stand beside a run's label: that it is a subset, is incomplete, or has another answer key."""
    dataset, questions = run.config.dataset, run.metrics.questions
    marks, chosen = [], dataset.ids or dataset.questions_per_episode or run.config.shard is not None
    if (race := run.metrics.race) and run.metrics.stopped_early:
        marks.append(f"subset: race stopped at {race.asked:,} of {race.questions:,}")
    elif (held := questions_held(run)) < questions or dataset.full_size:
        if held < (full_size := dataset.full_size or questions):
            marks.append(f"subset: {held:,} of {full_size:,}")
    elif questions in (dataset.limit, dataset.sample) or chosen:
        marks.append("subset")
    if dataset.part:
        marks.append(f"{dataset.part} part")
    if dataset.answer_key:
        marks.append(f"{dataset.answer_key} answer key")
    return marks if run.metrics.complete else [*marks, "incomplete"]


def label_of(run: RunFolder) -> str:
    marks, average = marks_of(run), average_of(run.config.dataset)
    if average and average.missing_categories(run.metrics):
        marks.insert(0, f"partial: {', '.join(run.metrics.by_category)} only")
    if by := run.config.answering.system.run_by:
        marks.insert(0, f"run by {by}")
    return f"{run.label} ({'; '.join(marks)})" if marks else run.label


def average_notes(runs: Sequence[RunFolder]) -> list[str]:
    """Name the runs whose score is a benchmark's own average, with one note per average."""
    averages = [(average, run) for run in runs if (average := average_of(run.config.dataset))]
    return [
        average.table_note({run.label: run.metrics for other, run in averages if other.name == name})
        for name, average in {average.name: average for average, _ in averages}.items()
    ]


def whose_notes(runs: Sequence[RunFolder]) -> list[str]:
    """Name the runs whose answers someone else produced, for a table whose rows do not say so."""
    labels = defaultdict(list)
    for run in (run for run in runs if run.config.answering.by_others):
        labels[run.config.answering.system.run_by or "others"].append(run.label)
    return [
        f"Answers produced by {who}: {'all' if len(same) == len(runs) else _listed(same)}."
        for who, same in labels.items()
    ]


def subset_notes(runs: Sequence[RunFolder]) -> list[str]:
    marked = [label_of(run) for run in runs if any(mark.startswith("subset") for mark in marks_of(run))]
    return [f"Not on the whole benchmark: {_listed(marked)}."] if marked else []


def caption(subject: str, runs: Sequence[RunFolder], sizes: Sequence[int] = ()) -> str:
    listed = _listed((f"{size:,}" for size in sizes or [run.metrics.questions for run in runs]), " or ")
    return (
        f"{subject}, on {_listed(map(dataset_of, runs))}. Judge: {_listed(map(judge_of, runs))}. "
        f"n = {listed} questions."
    )


def kind_notes(runs: Sequence[RunFolder]) -> list[str]:
    meanings = {
        "answers": "a system that answers writes its own answers",
        "retrieves": "a system that retrieves gives a context to the run's model and prompt",
    }
    return [Explanation(f"Kind: {_listed((meanings[kind_of(run)] for run in runs), '; ')}.")]


def caveats(runs: Sequence[RunFolder], header: Sequence[str] = ()) -> list[str]:
    """Return the notes that must stand beside these runs' scores, except for what has a column in `header`."""
    notes = [shortfall(run) for run in runs if not run.metrics.complete] + race_notes(runs)
    labels = defaultdict(list)
    for run in runs:
        doubted = (clause for title, clause in doubts(run.metrics) if title not in header)
        for clause in (*doubted, *adaptations(run.metrics), *_coverage(run), *_benchmark_caveats(run)):
            labels[clause].append(run.label)
    clauses = defaultdict(list)
    for clause, same in labels.items():
        clauses["" if len(same) == len(runs) else f"In {_listed(same)}, "].append(clause)
    for where, said in clauses.items():
        sentence = f"{where}{'; '.join(said)}."
        notes.append(sentence[0].upper() + sentence[1:])
    if helped := [without_trial(run.label) for run in runs if run.config.answering.system.sees_evidence]:
        notes.append(f"Given each question's evidence, as no real system is: {_listed(helped)}.")
    if any(run.config.dataset.synthetic for run in runs):
        notes.append("Synthetic data exercises the pipeline. It says nothing about real memory.")
    return notes


def race_notes(runs: Sequence[RunFolder]) -> list[str]:
    """Say how each race ended, and what one that stopped early does not show."""
    notes = [outcome(run.label, race) for run in runs if (race := run.metrics.race)]
    return notes + [ABOUT_A_STOP] * any(run.metrics.stopped_early for run in runs)


def _benchmark_caveats(run: RunFolder) -> list[str]:
    """Return what a run's dataset and judge say must be read with its score."""
    judge, own = run.config.judge, run.config.dataset.settings.get("own_judge")
    said = [f"{rule} scores {percent(score)}" for rule, score in run.metrics.baselines.items()]
    if own and not any(str(own) in name for name in (judge.name, judge.target or "")):
        said.append(f"this is not the benchmark's own score, which takes judge={own}")
    return said + ([str(caveat)] if (caveat := judge.settings.get("caveat")) else [])


def _coverage(run: RunFolder) -> list[str]:
    """Say so if a run of a benchmark's first questions lacks some of its categories."""
    dataset = run.config.dataset
    whole = benchmark_of(dataset.name, dataset.target).categories
    covered = len(run.metrics.by_category.keys() & whole)
    if run.metrics.questions != dataset.limit or not 0 < covered < len(whole):
        return []
    return [f"the score covers {covered} of {len(whole)} categories (dataset.sample draws from all, unlike limit)"]


def interval_notes(runs: Sequence[RunFolder]) -> list[str]:
    notes: list[str] = [Explanation("Intervals are 95%, clustered by episode (conversation or document).")]
    if alone := [run.label for run in runs if run.metrics.ci95.unit == "question"]:
        notes.append(f"Scored on one episode, so the interval holds for that episode only: {_listed(alone)}.")
    return notes


def shortfall(run: RunFolder) -> str:
    """Say why a run is incomplete, and between which scores it could still end."""
    metrics = run.metrics
    causes = ", ".join(f"{count:,} {status}" for status, count in metrics.failures.items())
    lack = f"{metrics.failed:,} of {metrics.questions:,} questions failed ({causes})"
    if list(metrics.failures) == ["judge_not_run"]:
        lack = f"{metrics.failed:,} of its {metrics.questions:,} answers have not been judged"
    if missing := run.config.dataset.missing_splits:
        lack = f"it has no result for {', '.join(missing)}"
    low, high = percent(metrics.bounds.low), percent(metrics.bounds.high)
    return f"{run.label} is incomplete: {lack}. Its score could still end anywhere from {low} to {high}."


def _listed(names: Iterable[str], between: str = ", ") -> str:
    return between.join(dict.fromkeys(names))
