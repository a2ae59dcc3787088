"""Puts recorded answers before judges: those of runs, or answers that are known to be wrong or right."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from memtrial.analysis.scored import Arm, Scored, align_questions, arm_of
from memtrial.audit.agreement import AcrossJudges, across_judges, error_rates
from memtrial.config.compose import Composer
from memtrial.config.overrides import from_arguments, literal
from memtrial.config.run import Run
from memtrial.datasets.recorded import RecordedQuestions
from memtrial.errors import UsageError
from memtrial.importing import Reader
from memtrial.importing.base import Line
from memtrial.importing.joining import JoinedRows
from memtrial.importing.recount import ImportOptions, import_run, write_run
from memtrial.io.console import counted, say
from memtrial.llm.money import Budget, bill, dollars
from memtrial.pipeline.estimate import estimate
from memtrial.pipeline.execute import execute
from memtrial.pipeline.jobs import NO_REPLY_FILES, ReplyFiles
from memtrial.pipeline.preflight import check_inputs, check_spending
from memtrial.pipeline.sweep import job_folders, swept_labels
from memtrial.protocols.locomo import named_pin
from memtrial.records import OK, Answer, Score
from memtrial.results.metrics import CountedMeasure
from memtrial.results.run_folder import RunFolder, check_destination, rebuilding

SPECIFIC, VAGUE, GOLDS = "specific", "vague", "golds"


@dataclass(frozen=True)
class Judging:
    """One run's answers under one judge."""

    judge: str  # what tells it from the others of the same answers
    run: Run
    folder: RunFolder
    replies: ReplyFiles = NO_REPLY_FILES


def probes(scratch: Path) -> list[RunFolder]:
    """Import wrong answers to LoCoMo, with the published verdicts on them, and its golds given as answers."""
    files = {kind: Reader().read(named_pin(f"wrong-answers-{kind}").locate())[0] for kind in (SPECIFIC, VAGUE)}
    golds = [Line(replace(line.answer, answer=line.answer.golds[0]), ()) for line in files[SPECIFIC].lines]
    files[GOLDS] = replace(files[SPECIFIC], lines=golds, claims=[])
    for kind, file in files.items():
        import_run([file], scratch / kind, ImportOptions(use_dataset=False))
    return [RunFolder(scratch / kind) for kind in files]


def write_answers(answers: list[Answer], scores: list[Score], settings: dict[str, Any], path: Path) -> RunFolder:
    """Write answers and their verdicts as a run folder, from which they can be judged again."""
    with rebuilding(path) as folder:
        write_run(JoinedRows(answers, scores), settings, folder)
    return RunFolder(path)


def plan(sources: Sequence[RunFolder], arguments: list[str], out: Path, defaults: Sequence[str] = ()) -> list[Judging]:
    """Compose and check a judging for each source and each judge that the arguments, or else `defaults`, name."""
    overrides = [*defaults, *from_arguments(arguments, sweep=True)]
    if fixed := [text for text in overrides if text.partition("=")[0] in ("system", "system.path", "out")]:
        raise UsageError(f"{fixed[0]} would be ignored: the runs give the answers, and --out the folder.")
    composer, judgings = Composer(), []
    for source in sources:
        parent = out / source.label.replace("/", "_").replace(":", "_")
        own = ["system=recorded", f"system.path={literal(str(source.path))}", f"out={literal(str(parent))}"]
        jobs = composer.sweep([*own, *overrides])
        jobs = [replace(job, swept=job.swept or {"judge": job.run.judge.name}) for job in jobs]
        for job, label, folder in zip(jobs, swept_labels(jobs), job_folders(jobs), strict=True):
            check_destination(folder)
            judgings.append(Judging(label, job.run, RunFolder(folder, source.label)))
    if len({judging.run.budget for judging in judgings}) > 1:
        raise UsageError("budget covers all the judging, so it takes one value.")
    check_inputs([judging.run for judging in judgings])
    return judgings


def plan_ranking(runs: Sequence[RunFolder], arguments: list[str], out: Path) -> list[Judging]:
    """Plan the judging of runs that are to be ranked. Runs that share no question are refused before any call."""
    if stored := _stored_verdicts(runs):
        align_questions(stored)
    judgings = plan(runs, arguments, out)
    # What is about to be judged may be a sample, or answers that have no verdicts yet.
    for judge in dict.fromkeys(judging.judge for judging in judgings):
        align_questions([_as_if_judged(judging) for judging in judgings if judging.judge == judge])
    return judgings


def ranking_by_judge(runs: Sequence[RunFolder], judgings: Sequence[Judging]) -> AcrossJudges:
    """Compare the runs under each judge, and under their stored verdicts if all have some."""
    arms = {judge: list(map(arm_of, folders)) for judge, folders in _by_judge(judgings).items()}
    stored = _stored_verdicts(runs)
    return across_judges({"as stored": stored, **arms} if stored else arms)


def error_rates_by_judge(
    probes: Sequence[RunFolder], judgings: Sequence[Judging]
) -> dict[str, dict[str, CountedMeasure]]:
    """Return each judge's error rates on the probes, and last those of the published verdicts."""
    folders = _by_judge(judgings) | {"The published LoCoMo judge": [run for run in probes if run.metrics.scored]}
    return {judge: error_rates(runs, GOLDS) for judge, runs in folders.items()}


def _stored_verdicts(runs: Sequence[RunFolder]) -> list[Arm]:
    arms = [arm_of(run) for run in runs]
    return arms if all(arm.rows for arm in arms) else []


def _by_judge(judgings: Sequence[Judging]) -> dict[str, list[RunFolder]]:
    folders = defaultdict(list)
    for judging in judgings:
        folders[judging.judge].append(judging.folder)
    return folders


def _as_if_judged(judging: Judging) -> Arm:
    dataset = judging.run.dataset
    assert isinstance(dataset, RecordedQuestions)
    answers = (dataset.answers[entry.id] for entry in dataset.chosen)
    rows = [Scored(answer, (0,)) for answer in answers if answer.status == OK]
    return Arm(judging.folder.label, dataset.source.config.dataset, rows, (dataset.source,))


def cost_of(judgings: Sequence[Judging]) -> str:
    cost = estimate((judging.run, judging.replies) for judging in judgings)
    price = "at no known price" if cost.unpriced else f"{dollars(cost.low)} to {dollars(cost.high)}"
    return f"The judging takes {counted(cost.calls, 'new call')}, {price}; {cost.cached_calls:,} replies are cached."


def run_judges(judgings: Sequence[Judging]) -> bool:
    """Run the judges, and return whether every recorded answer got its verdicts."""
    runs = [judging.run for judging in judgings]
    check_spending(runs, [judging.replies for judging in judgings])
    allowance, usages = Budget(runs[0].budget), []
    for judging in judgings:
        say(f"Judging {judging.folder.label} with {judging.judge}")
        usages += execute(judging.run, judging.folder.path, allowance, judging.replies)
    if any(run.endpoints for run in runs):
        say(bill(usages))
    return all(
        sum(count for status, count in judging.folder.metrics.failures.items() if status.startswith("judge_"))
        <= judging.run.allow_failed
        for judging in judgings
    )
