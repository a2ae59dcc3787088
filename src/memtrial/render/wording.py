"""What every table says about its runs: the data, the judge, n, and anything that qualifies a score."""

from collections.abc import Iterable, Sequence

from memtrial.console import counted
from memtrial.render.table import percent
from memtrial.run_folder import RunFolder


def dataset_of(run: RunFolder) -> str:
    dataset = run.config["dataset"]
    return "synthetic data" if dataset.get("synthetic") else str(dataset["name"])


def judge_of(run: RunFolder) -> str:
    judge = run.config["judge"]
    details = f" ({judge['model']}, {counted(judge['repeats'], 'repeat')})" if "model" in judge else ""
    return f"{judge['name']}{details}"


def size_of(run: RunFolder) -> str:
    scored, questions = run.metrics["scored"], run.metrics["questions"]
    return f"{questions:,}" if scored == questions else f"{scored:,} of {questions:,}"


def label_of(run: RunFolder) -> str:
    dataset, questions = run.config["dataset"], run.metrics["questions"]
    marks = []
    if full_size := dataset.get("full_size"):
        if questions < full_size:
            marks.append(f"subset: {questions:,} of {full_size:,}")
    elif questions in (dataset.get("limit"), dataset.get("sample")) or "shard" in run.config:
        marks.append("subset")
    if not run.metrics["complete"]:
        marks.append("incomplete")
    return f"{run.label} ({'; '.join(marks)})" if marks else run.label


def caption(subject: str, runs: Sequence[RunFolder]) -> str:
    sizes = (f"{run.metrics['questions']:,}" for run in runs)
    return (
        f"{subject}, on {_listed(map(dataset_of, runs))}. Judge: {_listed(map(judge_of, runs))}. "
        f"n = {_listed(sizes)} questions."
    )


def caveats(runs: Sequence[RunFolder]) -> list[str]:
    notes = [shortfall(run) for run in runs if not run.metrics["complete"]]
    if told := [run.label for run in runs if run.config["system"].get("sees_evidence")]:
        notes.append(f"Given each question's evidence, as no real system is: {_listed(told)}.")
    if any(run.config["dataset"].get("synthetic") for run in runs):
        notes.append("Synthetic data exercises the pipeline. It says nothing about real memory.")
    return notes


def interval_notes(runs: Sequence[RunFolder]) -> list[str]:
    notes = ["Intervals are 95%, clustered by episode (conversation or document)."]
    if alone := [run.label for run in runs if run.metrics["ci95"]["unit"] == "question"]:
        notes.append(f"Scored on one episode, so the interval holds for that episode only: {_listed(alone)}.")
    return notes


def shortfall(run: RunFolder) -> str:
    metrics = run.metrics
    causes = ", ".join(f"{count:,} {status}" for status, count in metrics["failures"].items())
    return (
        f"{run.label} is incomplete: {metrics['failed']:,} of {metrics['questions']:,} questions failed "
        f"({causes}). Its score could still end anywhere from {percent(metrics['bounds']['low'])} "
        f"to {percent(metrics['bounds']['high'])}."
    )


def _listed(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))
