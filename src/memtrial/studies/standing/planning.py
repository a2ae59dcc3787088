"""Plans a standing: which public runs, on which questions, under which judge."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from memtrial.analysis.matching import same_question
from memtrial.audit import rejudging
from memtrial.audit.rejudging import Judging
from memtrial.config.compose import Composer
from memtrial.config.overrides import literal
from memtrial.datasets.recorded import RecordedQuestions
from memtrial.errors import UsageError
from memtrial.io.console import warn
from memtrial.pipeline.jobs import ReplyFiles
from memtrial.records import OK, Answer
from memtrial.results.published import FieldStudy, load_study, public_fields
from memtrial.results.run_folder import RunFolder, check_destination
from memtrial.results.settings import leaves
from memtrial.studies.field import import_runs

FIELD, OWN, REPLIES = "field", "run", "replies"  # the folders of a standing
_LEAST_SHARE = 0.95  # of the questions; a run with fewer would take the rest out of everyone's score
_OF_THE_QUESTIONS = ("dataset", "system")  # settings that choose the questions or their golds
_WHICH_FILES = ("split", "source")  # the options by which a dataset reads other files


@dataclass(frozen=True)
class Plan:
    study: FieldStudy
    own: RunFolder  # the user's run, under the judge of the standing
    published: dict[str, RunFolder]  # by label: public answers to its questions, with their publishers' verdicts
    judgings: list[Judging]
    notes: list[str]

    @property
    def public(self) -> list[RunFolder]:
        return [judging.folder for judging in self.judgings if judging.folder is not self.own]


def plan(
    run: RunFolder, settings: list[str], study_name: str | None, systems: Sequence[str], out: Path, scratch: Path
) -> Plan:
    """Check every input, and prepare the judging. It calls no model, and writes only in `scratch`."""
    study, notes = _study(run, study_name)
    labels = _chosen(study, systems)
    own, judge = _own_judging(run, settings, scratch)
    dataset = own.run.dataset
    assert isinstance(dataset, RecordedQuestions)
    questions = [answer for entry in dataset.chosen if (answer := dataset.answers[entry.id]).status == OK]

    imported = import_runs(study, labels, scratch / "imported")
    answered = {public: _answers_to(questions, public) for public in imported}
    if not (most := max(map(len, answered.values()))):
        raise UsageError(f"No public run answers a question of {run.label}. If it is imported, give it its dataset.")
    published = {}
    for public, answers in answered.items():
        if len(answers) < _LEAST_SHARE * most:
            notes.append(f"{public.label} is left out: it answers {len(answers):,} of these {most:,} questions.")
            warn(notes[-1])
        else:
            published[public.label] = _as_run(public, answers, own.run.settings()["dataset"], scratch / FIELD)

    of_the_judge = [word for word in settings if _group(word) not in _OF_THE_QUESTIONS]
    judgings = rejudging.plan(list(published.values()), of_the_judge, scratch / "unused", judge)
    judgings = [_placed(judging, out, Path(FIELD, judging.folder.label), judging.folder.label) for judging in judgings]
    label = f"{run.label} (yours)" if run.label in study.runs else run.label
    if of_the_judge == settings and run.metrics.scored == len(questions) and not _judge_differs(own, run):
        return Plan(study, RunFolder(run.path, label), published, judgings, notes)
    own = _placed(own, out, Path(OWN), label)
    return Plan(study, own.folder, published, [own, *judgings], notes)


def _study(run: RunFolder, name: str | None) -> tuple[FieldStudy, list[str]]:
    """Find the public runs on the same data. Another variant has the same questions, so the name is not enough."""
    recorded, fields = run.config.dataset.settings, public_fields()
    same = [name for name, study in fields.items() if study.field_of.items() <= recorded.items()]
    if not (name := name or next(iter(same), None)):
        raise UsageError(
            f"No public runs are known to have read the data of {run.label}. If some did, name them with --study: "
            f"{', '.join(fields)}, or a study of your own."
        )
    if not isinstance(study := load_study(name), FieldStudy):
        raise UsageError(f"--study {name} does not list runs by publisher. These do: {', '.join(fields)}.")
    unsure = name in fields and name not in same
    if not study.dataset:
        options = [f"dataset.{option}={recorded[option]}" for option in _WHICH_FILES if recorded.get(option)]
        study = study.model_copy(update={"dataset": [f"dataset={recorded['name']}", *options]})
    return study, [f"{run.label} is not known to have read the same histories as the runs of {name}."] * unsure


def _chosen(study: FieldStudy, names: Sequence[str]) -> list[str]:
    """Return the labels of the runs that these systems or labels name, and of every baseline."""
    wanted = {name.casefold() for name in names}
    known = {label: {label.casefold(), (run.system or "").casefold()} for label, run in study.runs.items()}
    if unknown := [name for name in names if not any(name.casefold() in both for both in known.values())]:
        systems = dict.fromkeys(run.system or label for label, run in study.runs.items() if not run.baseline)
        raise UsageError(f"There is no public run of {unknown[0]!r}. Choose from: {', '.join(systems)}.")
    return [label for label, run in study.runs.items() if not wanted or run.baseline or wanted & known[label]]


def _own_judging(run: RunFolder, settings: list[str], scratch: Path) -> tuple[Judging, list[str]]:
    """Compose the judge of the standing, and return the overrides that make it the run's own."""
    keys = [word.partition("=")[0].lstrip("+~") for word in settings]
    named = "judge" in keys
    judge = [] if named else _recorded_judge(run)
    own, *others = rejudging.plan([run], settings, scratch / "unused", [*judge, f"trial={run.config.trial or 0}"])
    if others:
        raise UsageError("A standing has one judge, so each setting takes one value.")
    typed = [f"judge.{key}" if _group(key) == "provider" else key for key in keys]
    typed = ["judge.provider" if key.startswith("judge.provider") else ".".join(key.split(".")[:2]) for key in typed]
    lost = [key for key in _judge_differs(own, run) if ".".join(key.split(".")[:2]) not in (*typed, "judge.id")]
    if lost and not named:
        # Its address is never taken from the folder, which may be someone else's: the key would be sent there.
        was = dict(leaves(run.config.judge.settings, "judge."))
        differing = "; ".join(f"{key} was {was.get(key)}" for key in lost)
        raise UsageError(
            f"The judge of {run.label} cannot be made again from its name ({differing}). "
            "Add the settings that it was run with, or name another with judge=NAME."
        )
    return own, judge


def _recorded_judge(run: RunFolder) -> list[str]:
    """Return the overrides for a run's judge, as far as a config and its plain options give it."""
    judge, composer = run.config.judge, Composer()
    if not judge.target or judge.name == "custom" or judge.name not in composer.options("judge"):
        raise UsageError(f"The judge of {run.label} ({judge.name}) is none of conf/judge. Name one with judge=NAME.")
    defaults = composer.resolved([f"judge={judge.name}"])["judge"]
    plain = {key for key, value in defaults.items() if key != "_target_" and not isinstance(value, dict)}
    changed = {key: value for key, value in judge.settings.items() if key in plain and value != defaults[key]}
    return [f"judge={judge.name}", *(f"judge.{key}={literal(value)}" for key, value in changed.items())]


def _judge_differs(judging: Judging, run: RunFolder) -> list[str]:
    """List the settings in which a judging's judge is not the one that a run recorded."""
    ours, theirs = (dict(leaves(j, "judge.")) for j in (judging.run.settings()["judge"], run.config.judge.settings))
    return [key for key in ours | theirs if ours.get(key) != theirs.get(key)]


def _group(setting: str) -> str:
    return setting.lstrip("+~").partition("=")[0].partition(".")[0]


def _answers_to(questions: Iterable[Answer], public: RunFolder) -> list[Answer]:
    """Return a public run's answers to these questions, with the golds that the questions have."""
    theirs = {answer.id: answer for answer in public.answers if answer.status == OK}
    if not any(answer.answer for answer in theirs.values()):  # its files have only verdicts
        return []
    return [
        replace(answer, golds=question.golds, grading=question.grading, context=None)
        for question in questions
        if (answer := theirs.get(question.id)) and same_question(question, answer)
    ]


def _as_run(public: RunFolder, answers: list[Answer], dataset: Mapping[str, Any], parent: Path) -> RunFolder:
    ids, parts = {answer.id for answer in answers}, ("system", "model", "prompt", "judge")
    settings = {"dataset": dataset} | {part: each for part, each in public.config.settings.items() if part in parts}
    scores = [score for score in public.scores if score.id in ids]
    return rejudging.write_answers(answers, scores, settings, parent / public.label)


def _placed(judging: Judging, out: Path, folder: Path, label: str) -> Judging:
    """Give a judging its folder, and a file of its replies, with which DVC lets a colleague rebuild it."""
    check_destination(out / folder)
    replies = ReplyFiles(judge=out / REPLIES / f"{folder}.jsonl")
    return replace(judging, folder=RunFolder(out / folder, label), replies=replies)
