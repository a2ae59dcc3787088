"""A paper's methods paragraph and its references, from the runs' own records."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from memtrial import __version__
from memtrial.io.console import counted
from memtrial.io.files import read_yaml
from memtrial.io.paths import BUNDLED_CONF, STUDY_CONF
from memtrial.protocols import average_of
from memtrial.results.config import NOT_STATED
from memtrial.results.run_folder import RunFolder
from memtrial.results.run_labels import without_trial
from memtrial.results.settings import is_identifier, shown
from memtrial.results.trials import group_trials, settings_of, without_copies
from memtrial.tables import captions, costs, markdown

REFERENCES = "references.yaml"
_TOOL = f"""@misc{{memtrial,
  title = {{memtrial: memory benchmarks for {{LLM}} agents, with intervals, rebuilt from a commit}},
  author = {{{{The memtrial authors}}}},
  note = {{Version {__version__}}},
  year = {{2026}}
}}"""
# Recorded options that another sentence covers, or that say nothing about the protocol.
_UNSAID = {
    "method",
    "revision",
    "synthetic",
    "full_size",
    "sample_seed",
    "model",
    "repeats",
    "stated",
    "key",
    "control",
    "run_by",
}
_DRAWN = {"dataset.limit", "dataset.sample", "dataset.ids", "dataset.answer_key", "dataset.part"}
_IN_THE_NAME = {"dataset.variant", "dataset.size", "dataset.conversations"}


def methods(runs: Sequence[RunFolder], *, with_cost: bool) -> tuple[str, str]:
    """Return methods.md, with pandoc's citations, and the references.bib that has each of them."""
    works = _Works()
    by_protocol = defaultdict(list)
    for run in runs:
        by_protocol[_benchmark(run, works), _judging(run, works)].append(run)
    sentences = list(_whose(runs, works))
    for (benchmark, judging), same in by_protocol.items():
        sentences.append(f"On {benchmark}, {_answering(same, works)}; {judging}.")
    if (most := max(map(len, group_trials(without_copies(runs))))) > 1:
        sentences.append(f"Up to {most} trials of each configuration were pooled by each question's mean score.")
    sentences += [
        "Intervals are 95%, clustered by episode (conversation or document).",
        "Systems were compared by a paired test on their shared questions, clustered likewise, at the 5% level "
        "and with Holm's correction.",
        "A question whose answer or verdict failed is reported as failed, and is not counted as wrong.",
    ]
    notes = [*([costs.AT_LIST_PRICES] if with_cost else []), *captions.caveats(runs)]
    return " ".join([*sentences, *map(_text, notes)]) + "\n", "\n\n".join(works.cited.values()) + "\n"


def _whose(runs: Sequence[RunFolder], works: "_Works") -> Iterator[str]:
    """Say which systems were run here, and which answers are someone else's."""
    tool = f"memtrial {__version__} [@memtrial]"
    if ours := [run for run in runs if not run.config.answering.by_others]:
        yield f"We evaluated {_parts('system', ours, works)} with {tool}."
    theirs = defaultdict(list)
    for run in (run for run in runs if run.config.answering.by_others):
        published, made = run.config.published, run.config.answering
        cited = works.cite({"published": published.study}, "published") if published else ""
        theirs[_text(made.system.run_by or "others") + cited, made is not run.config].append(run)
    for (who, judged_again), same in theirs.items():
        done = "judged them again" if judged_again else "recounted their stored verdicts"
        systems = _parts("system", same, works)
        yield f"The answers of {systems} were published by {who}, not produced by us; we {done} with {tool}."


class _Works:
    """The works of conf/references.yaml, and those that have been cited so far."""

    def __init__(self) -> None:
        files = [file for conf in (BUNDLED_CONF, STUDY_CONF) if (file := conf / REFERENCES).is_file()]
        self._known: dict[str, Any] = {key: work for file in files for key, work in (read_yaml(file) or {}).items()}
        self.cited = {"memtrial": _TOOL}

    def cite(self, settings: Mapping[str, Any], part: str) -> str:
        """Return the citations of a part, which is known by its class or, in an imported run, by its name."""
        target = str(settings.get(f"{part}._target_") or "")
        names = {f"{part}={settings.get(part)}", target, target.rpartition(".")[0]}
        keys = [key for key, work in self._known.items() if names & set(work["for"])]
        self.cited |= {key: self._known[key]["bibtex"].strip() for key in keys}
        return f" [{'; '.join(f'@{key}' for key in keys)}]" if keys else ""


def _benchmark(run: RunFolder, works: _Works) -> str:
    dataset, settings = run.config.dataset, settings_of(run)
    size = f"{counted(run.metrics.questions, 'question')} in {counted(run.metrics.episodes, 'episode')}"
    if (weighed := captions.in_score(run)[1]) != run.metrics.questions:
        size += f", of which {weighed:,} are in the score"
    details = [size, *(mark for mark in captions.marks_of(run) if mark != "incomplete")]
    if dataset.sample:
        details.append(f"sampled with seed {dataset.sample_seed or 0}")
    unsaid = _DRAWN | (_IN_THE_NAME if captions.with_variant(run) != dataset.name else set())
    details += _options("dataset", [{key: value for key, value in settings.items() if key not in unsaid}])
    if average := average_of(dataset):
        details.append(f"scored by its {average.name} average")
    if dataset.sha256:
        details.append(f"SHA256 {dataset.sha256[:12]}")
    name = _text(captions.dataset_of(run))
    cited = works.cite(settings, "dataset") + works.cite({"answer_key": dataset.answer_key}, "answer_key")
    return f"{name}{cited} ({_text('; '.join(details))})"


def _answering(runs: Sequence[RunFolder], works: _Works) -> str:
    clauses = []
    if readers := [run for run in runs if not run.config.answering.system.answers_itself]:
        clause = f"answers were written from each system's context by {_parts('model', readers, works)}"
        if prompts := _parts("prompt", readers, works):
            clause += f" with the prompt {prompts}"
        if limits := _options("context", [settings_of(run) for run in readers]):
            clause += f", under a context limit ({_text(', '.join(limits))})"
        clauses.append(clause)
    by_model = defaultdict(list)
    for run in (run for run in runs if run.config.answering.system.answers_itself):
        unstated = "a model that is not stated" if run.config.answering.by_others else ""
        by_model[_parts("model", [run], works) or unstated].append(_system_name(run))
    for model, names in by_model.items():
        clauses.append(f"{_text(_listed(names))} answered directly" + (f", using {model}" if model else ""))
    return ", while ".join(clauses)


def _system_name(run: RunFolder) -> str:
    name = run.config.answering.system.name
    return f"the unnamed system of {without_trial(run.label)}" if name == NOT_STATED else name


def _judging(run: RunFolder, works: _Works) -> str:
    judge, settings = run.config.judge, settings_of(run)
    if not judge.stated:
        by = f"by {_text(judge.model)}" if judge.model else "whose judge is not stated"
        return f"the verdicts are those of the imported file, {by}"
    how = f"{settings['judge.model']}, {counted(judge.repeats, 'verdict')} per answer" if judge.model else "no LLM"
    details = _text(", ".join([how, *_options("judge", [settings])]))
    return f"they were scored by the {_text(judge.name)} judge{works.cite(settings, 'judge')} ({details})"


def _parts(part: str, runs: Sequence[RunFolder], works: _Works) -> str:
    """List the systems, models or prompts of some runs, each with its options and citations."""
    by_name = defaultdict(list)
    for run in runs:
        if (settings := settings_of(run)).get(part):
            by_name[_system_name(run) if part == "system" else str(settings[part])].append(settings)
    texts = []
    for name, same in by_name.items():
        options = _text(", ".join(_options(part, same)))
        shown_name = f"a {part} that is not stated" if name == NOT_STATED else _text(name)
        texts.append(f"{shown_name}{works.cite(same[0], part)}{f' ({options})' if options else ''}")
    return _listed(texts)


def _options(part: str, runs: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return a part's options that are set, each with all the values that it takes."""
    values = defaultdict(list)
    for settings in runs:
        for key, value in settings.items():
            group, _, option = key.partition(".")
            unsaid = option in _UNSAID - ({"model"} if part == "system" else set()) or is_identifier(key)
            plumbing = re.match(r"(provider|aggregation|columns)\.|.*\.key$", option)
            if group == part and option and value is not None and not (unsaid or plumbing):
                values[option].append(shown(key, value))
    return [f"{option} = {_listed(each, 'or')}" for option, each in values.items()]


def _listed(texts: Iterable[str], last: str = "and") -> str:
    *others, final = list(dict.fromkeys(texts)) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def _text(text: str) -> str:
    """Escape a piece of the paragraph, in which a dollar sign could pair with that of another piece."""
    return re.sub(r"(?<!\\)\$", r"\\$", markdown.escape(text))
