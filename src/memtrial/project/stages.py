"""The stages of dvc.yaml that compose runs and carry them out, on the study in the working folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from memtrial.config.compose import Job
from memtrial.config.run import Run
from memtrial.errors import IncompleteError, UsageError
from memtrial.io.console import counted, say, warn
from memtrial.io.files import read_text, sha256_of, write_text, yaml_text
from memtrial.io.sums import SUMS
from memtrial.llm.money import Budget, Usage, bill
from memtrial.pipeline.aggregate import aggregate
from memtrial.pipeline.answer import REPLACED
from memtrial.pipeline.execute import JUDGE_CHECK, run_stages
from memtrial.pipeline.jobs import ReplyFiles, Resources, Stage
from memtrial.pipeline.preflight import announce, check_spending, preflight
from memtrial.pipeline.sweep import job_folders
from memtrial.project.files import (
    DATA,
    HEADLINES,
    INSTALLED,
    KEEP,
    PARAMS,
    PIPELINE,
    REQUIREMENTS,
    RERUN_ON,
    RUNS,
    SETTINGS,
    STARTER,
    SWEEPS,
    SYNTHETIC_FILE,
    read_slices,
)
from memtrial.project.fingerprints import Fingerprints, notice_changes, own_code, write_notes
from memtrial.project.old_defaults import require_same_models
from memtrial.project.params import Kind, Params
from memtrial.records import NOT_MEASURED, OK
from memtrial.results.run_folder import ANSWERS, USAGE, RunFolder, is_run_folder, warn_if_removed
from memtrial.results.settings import flat_settings
from memtrial.results.verify import State, verify_folder

SOURCES = DATA / "recorded-runs.txt"
_DATASET_CODE = "dataset_code"  # the section of usage.json for what `compose` spent on a user's dataset


def data() -> None:
    """Generate the synthetic conversations, and notice the changes that DVC cannot."""
    params = Params()
    write_text(SYNTHETIC_FILE, params.synthetic().as_json())
    # In a study made before there were sweeps, no other stage runs when one is added.
    if params.sweeps and PIPELINE.is_file() and "memtrial stage sweep" not in read_text(PIPELINE):
        warn(_how_to_add_sweeps())
    require_same_models(params)  # here too, since a sweep does not wait for `compose`
    notice_changes(params)


def compose() -> None:
    """Write each run's settings, with one slice per stage, so that DVC reruns a stage only if its slice changes."""
    require_same_models(params := Params())
    entries: dict[str, Fingerprints] = {}
    # Those that judge another run's answers come last, so that the others are checked before anything is spent.
    for waiting in (False, True):
        for name in (name for name in params.runs if bool(params.sources("run", name)) == waiting):
            build_sources(params, "run", name, (name,))
            (run := params.run(name)).check_choices()
            entry = entries[f"run {name}"] = Fingerprints("run", name, [run])
            _buy_dataset(run, entry)
            write_text(SETTINGS / f"{name}.yaml", yaml_text(_with_triggers(entry, _slices(run))))
        for name in (name for name in params.sweeps if bool(params.sources("sweep", name)) == waiting):
            build_sources(params, "sweep", name)
            for run in (runs := [job.run for job in params.jobs(name)]):
                run.check_choices()
            entries[f"sweep {name}"] = Fingerprints("sweep", name, runs)
    write_notes(entries)
    _note_sources(params)
    if not params.runs:  # the later stages depend on these folders
        for folder in (SETTINGS, HEADLINES):
            write_text(folder / KEEP, "")
    for folder in RUNS.glob("*"):
        warn_if_removed(folder)
    for folder in SWEEPS.glob("*/"):
        if folder.name not in params.sweeps:
            warn(f"the sweep {folder.name} is no longer in {PARAMS}. To delete its results: rm -r {folder}")


def answer(name: str) -> None:
    """Answer the questions of a run."""
    entry, folder = Fingerprints("run", name, [_composed_run(name)]), RunFolder(RUNS / name)
    (run,) = entry.in_attempts("answer")
    preflight([run], files=[ReplyFiles.inside(folder.path)])
    announce(run, folder.path)
    (folder.path / USAGE).unlink(missing_ok=True)
    on_dataset = entry.local.get("spent", 0.0)
    entry.remember(spent=None)
    if on_dataset:
        folder.write_usage(_DATASET_CODE, {"dollars_spent": on_dataset})
    usages = _run_stage("answer", run, folder, Budget(run.budget, charged=on_dataset))
    entry.note_done("answer")
    if not any(usage.stopped for usage in usages):
        entry.end_attempt()
    _require_complete(name, sum(answer.status != OK for answer in folder.answers), run.allow_failed)


def judge(name: str) -> None:
    """Score the answers of a run."""
    run, folder = _composed_run(name), RunFolder(RUNS / name)
    run.judge.check()
    run.judge.check_for({answer.category for answer in folder.answers})
    if run.judge_endpoint:
        if run.budget is not None:
            run.judge_endpoint.require_price()
        check_spending([run], [ReplyFiles.inside(folder.path)])
    entry = Fingerprints("run", name, [run])
    entry.whole("judge")  # before the code runs, which may be edited meanwhile
    _run_stage("judge", run, folder, Budget(run.budget, charged=_just_spent_on_answers(folder)))
    entry.note_done("judge")
    _require_complete(
        name, len({score.id for score in folder.scores if score.status not in (OK, NOT_MEASURED)}), run.allow_failed
    )


def study_work() -> list[tuple[Run, ReplyFiles]]:
    """Return every run and every sweep's job with its stored replies, whether or not a stage has run."""
    params = Params(from_data_file=False)

    def ready(kind: Kind, name: str) -> bool:
        if unbuilt := [source for source in params.sources(kind, name) if not (RUNS / source / ANSWERS).is_file()]:
            warn(f"{name} is left out, since it judges the answers of {', '.join(unbuilt)}, which are not built yet.")
        return not unbuilt

    work = [(params.run(name), ReplyFiles.inside(RUNS / name)) for name in params.runs if ready("run", name)]
    for name in (name for name in params.sweeps if ready("sweep", name)):
        _, replies = sweep_folders(name, jobs := params.jobs(name))
        work += [(job.run, ReplyFiles.inside(folder)) for job, folder in zip(jobs, replies, strict=True)]
    return work


def sweep_folders(name: str, jobs: Sequence[Job]) -> tuple[list[Path], list[Path]]:
    """Return each job's run folder, and the folder of its replies, which are written before the run is."""
    out = SWEEPS / name / "runs"
    folders = job_folders([replace(job, run=job.run.model_copy(update={"out": str(out)})) for job in jobs])
    return folders, [out / "replies" / folder.name for folder in folders]


def holds(folder: RunFolder, run: Run) -> bool:
    """Tell whether a folder has all the files of a run with these settings, unchanged."""
    if not is_run_folder(folder.path) or not (folder.path / SUMS).is_file():
        return False
    intact = all(check.state is State.MATCHES for check in verify_folder(folder.path))
    return intact and flat_settings(folder.config.settings) == flat_settings(run.settings())


def build_sources(params: Params, kind: Kind, entry: str, waiting: tuple[str, ...] = ()) -> None:
    """Build the runs of the study whose answers an entry judges again. `waiting` names the runs that need it.

    dvc.yaml cannot make one entry wait for another. The runs' own stages come later, and replay the replies.
    """
    for name in params.sources(kind, entry):
        if name in waiting:
            raise UsageError(f"{PARAMS}: these runs take their answers from each other: {', '.join(waiting)}.")
        build_sources(params, "run", name, (*waiting, name))
        source, folder = Fingerprints("run", name, [params.run(name)]), RunFolder(RUNS / name)
        (run,) = source.in_attempts("answer", even_if_ended=True)
        _buy_dataset(run, source)
        # Only the run's own stages know under which fingerprint its folder was made.
        if (
            run.always_runs
            or own_code(run, "sweep")
            or not holds(folder, run)
            or folder.metrics.failed > run.allow_failed
        ):
            preflight([run], files=[files := ReplyFiles.inside(folder.path)])
            announce(run, folder.path)
            folder = RunFolder(folder.path)
            usages = run_stages(run, folder, ("answer", "judge"), Resources(run, Budget(run.budget), files))
            print_bill(usages)
            aggregate(run.settings(), folder)
            if folder.metrics.failed > run.allow_failed and not any(usage.stopped for usage in usages):
                source.end_attempt()
            _require_complete(name, folder.metrics.failed, run.allow_failed)


def _buy_dataset(run: Run, entry: Fingerprints) -> None:
    """Run a user's dataset. What it spends counts against the budget of the run's later stages."""
    budget = Budget(run.budget, charged=entry.local.get("spent", 0.0))
    print_bill(run.dataset.buy(budget))
    entry.remember(spent=budget.charged or None)


def _note_sources(params: Params) -> None:
    """Write under data/, which sweeps depend on, the hashes of the runs that they judge again or race against."""
    names = sorted({name for sweep in params.sweeps for name in params.sources("sweep", sweep)})
    if names:
        write_text(SOURCES, "".join(f"{sha256_of(RUNS / name / SUMS)}  {name}\n" for name in names))
    else:
        SOURCES.unlink(missing_ok=True)


def _how_to_add_sweeps() -> str:
    pipeline = read_text(STARTER / "dvc.yaml.in").replace(INSTALLED.as_posix(), str(REQUIREMENTS))
    stage = pipeline[pipeline.index("  sweep:") : pipeline.index("  tables:")].rstrip()
    return (
        f"{PARAMS} has `sweeps`, but {PIPELINE} has no stage that builds them. Add this under `stages:`\n\n{stage}\n\n"
        f"Then copy {STARTER / 'conf/plots/sweep.json'} to conf/plots/, add the line /sweeps/*/runs/ to "
        "results/.gitignore, and add the line usage.json to .dvcignore."
    )


def _slices(run: Run) -> dict[str, Any]:
    return {
        "answer": run.answer_settings(),
        "judge": run.judge_settings(),
        "aggregate": {"allow_failed": run.allow_failed},
    }


def _with_triggers(entry: Fingerprints, slices: dict[str, Any]) -> dict[str, Any]:
    """Add what should run a stage again, and yet is no setting of the run."""
    for stage in entry.stages:
        if fingerprint := entry.committed(stage):
            slices[stage][RERUN_ON] = {"fingerprint": fingerprint}
    return slices


def _composed_run(name: str) -> Run:
    """Compose a run again, since the slices leave out budgets and paths, and check that it still matches them."""
    run, recorded = Params().run(name), read_slices(name)
    for stage in ("answer", "judge"):
        now = _slices(run)[stage]
        if changed := sorted(key for key in {*now, *recorded[stage]} if now.get(key) != recorded[stage].get(key)):
            raise UsageError(
                f"Run {name}: {', '.join(changed)} differs from {SETTINGS / name}.yaml, through a file or variable "
                f"that DVC does not watch. Run `dvc repro --force --single-item compose`, or pin it in {PARAMS}."
            )
    return run


def _just_spent_on_answers(folder: RunFolder) -> float:
    """Return what the answer stage spent. A run's budget covers both stages, though DVC starts two processes."""
    usage = {} if "judge" in folder.usage else folder.usage
    spenders = [usage.get(section, {}) for section in ("answer", _DATASET_CODE, JUDGE_CHECK, REPLACED)]
    spenders.append(usage.get("system", {}).get("spent", {}))
    return float(sum(spent.get(name) or 0 for spent in spenders for name in ("dollars_spent", "dollars_unconfirmed")))


def _run_stage(stage: Stage, run: Run, folder: RunFolder, budget: Budget) -> list[Usage]:
    print_bill(usages := run_stages(run, folder, [stage], Resources(run, budget, ReplyFiles.inside(folder.path))))
    return usages


def print_bill(usages: Sequence[Usage]) -> None:
    if any(usage.calls or usage.cache_hits for usage in usages):
        say(bill(usages))


def _require_complete(name: str, failed: int, allowed: int) -> None:
    if failed > allowed:
        raise IncompleteError(
            f"Run {name} is incomplete: {counted(failed, 'question')} failed. `dvc repro` retries just those; "
            f"allow_failed: {failed} in its entry of {PARAMS} accepts them."
        )
