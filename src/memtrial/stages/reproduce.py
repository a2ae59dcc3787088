"""A study's pinned files in; its run folders and tables out."""

from pathlib import Path

from memtrial.config.compose import Composer
from memtrial.config.overrides import from_mapping
from memtrial.config.run import Run
from memtrial.config.study import Study
from memtrial.console import say
from memtrial.errors import UsageError
from memtrial.files import replacing
from memtrial.formats import eval_results
from memtrial.llm.messages import Outcome
from memtrial.llm.money import Allowance
from memtrial.pins import Pin
from memtrial.records import OK, Score
from memtrial.render.table import Table
from memtrial.run_folder import (
    ANSWERS,
    CONTEXTS,
    SCORES,
    RunFolder,
    check_destination,
    is_run_folder,
    rebuilding,
)
from memtrial.stages.aggregate import aggregate
from memtrial.stages.contexts import questions_in_context
from memtrial.stages.execute import execute
from memtrial.stages.tables import build_tables, write_tables
from memtrial.sums import SUMS, read_sums, write_sums


def reproduce(name: str, study: Study, out: Path) -> dict[str, Table]:
    composer = Composer(overlay=False)
    runs = {label: composer.run(from_mapping(entry.config)) for label, entry in study.runs.items()}
    if is_run_folder(out) or ((out / SUMS).is_file() and "overall.md" not in read_sums(out)):
        raise UsageError(f"{out} has a {SUMS} of its own, which would be overwritten. Choose another folder.")
    for label, entry in study.runs.items():
        check_destination(out / label)
        runs[label].check()
        if entry.published:
            entry.published.locate()
    for label, entry in study.runs.items():
        say(f"Rebuilding {out / label}")
        if entry.published:
            _recount(runs[label], entry.published, {"study": name, "run": label}, out / label)
        else:
            execute(runs[label], out / label, Allowance(budget=0))
    tables = study_tables(study, out)
    write_sums(out, write_tables(tables, out))
    return tables


def study_tables(study: Study, out: Path) -> dict[str, Table]:
    runs = [RunFolder(out / label) for label in study.runs]
    return build_tables(runs, study.columns, with_claims=study.with_claims)


def _recount(run: Run, pin: Pin, origin: dict[str, str], out: Path) -> None:
    """Questions, golds and contexts come from the dataset; only answers and verdicts from the file."""
    published = eval_results.read(pin.locate())
    own = run.answer_settings()
    settings = {"dataset": own["dataset"], "system": own["system"], **published.settings}
    with rebuilding(out) as folder:
        with replacing(folder.path / CONTEXTS) as contexts:
            answers = [
                asked.answered(Outcome(OK, published.answers[asked.question.id]))
                for asked in questions_in_context(run, contexts)
            ]
        scores = [
            Score(answer.id, repeat, float(verdict), OK)
            for answer in answers
            for repeat, verdict in enumerate(published.verdicts[answer.id])
        ]
        folder.write_records(ANSWERS, answers)
        folder.write_records(SCORES, scores)
        folder.write_usage("recount", {"calls": 0})
        aggregate({**settings, "published": {**origin, "sha256": pin.sha256}}, folder)
