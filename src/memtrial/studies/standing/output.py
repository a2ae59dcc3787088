"""What a standing prints, and the folder that it writes."""

import posixpath
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from memtrial.errors import UsageError
from memtrial.io.console import counted
from memtrial.io.files import write_json, write_text
from memtrial.io.sums import SUMS, write_sums
from memtrial.report.build import build_report
from memtrial.report.html import Section, render
from memtrial.results.config import NOT_STATED
from memtrial.results.run_folder import RunFolder, is_run_folder
from memtrial.studies.standing.planning import FIELD, OWN, REPLIES, Plan
from memtrial.studies.standing.result import Row, Shift
from memtrial.tables import captions, latex, markdown
from memtrial.tables.build import write_tables
from memtrial.tables.methods import methods
from memtrial.tables.paired import PairedRow, paired_table
from memtrial.tables.table import MISSING, Explanation, Table, number, percent, rate, signed, signed_span, span

_TABLES = ("standing", "differences", "judges")
_FILES = (
    *(f"{name}.{suffix}" for name in _TABLES for suffix in ("md", "tex")),
    *("standing.json", "methods.md", "references.bib", "report.html", SUMS),
)
_SAME_MODEL = "*"


def check_folder(out: Path, run: RunFolder) -> None:
    """Refuse a folder that holds anything but an earlier standing."""
    if run.path.resolve().is_relative_to(out.resolve()):
        raise UsageError(f"--out {out} holds the run itself. Choose another folder.")
    names = {path.name for path in out.glob("[!.]*")}
    if out.is_file() or names - {*_FILES, FIELD, OWN, REPLIES} or (names and not names & {FIELD, OWN, REPLIES}):
        raise UsageError(f"--out {out} has other files and is no standing. Choose a new or empty folder.")


def clear(plan: Plan, out: Path) -> None:
    """Delete what an earlier standing left, other than its paid replies."""
    for name in _FILES:
        (out / name).unlink(missing_ok=True)
    for folder in {out / OWN, *(out / FIELD).glob("*")} - {judging.folder.path for judging in plan.judgings}:
        if is_run_folder(folder):
            shutil.rmtree(folder)


def sentences(plan: Plan, rows: Sequence[Row], shifts: Sequence[Shift]) -> list[str]:
    """Say where the run stands, and how its judge relates to the published one."""
    own = next(row for row in rows if not row.gap)
    marks = "; ".join(captions.marks_of(plan.own))
    clauses = [f"{verb} {', '.join(labels) or 'none'}" for verb, labels in _by_finding(rows).items()]
    said = [
        f"Under {captions.judge_of(plan.own)}, {plan.own.label} is {clauses[0]}; is {clauses[1]}; and {clauses[2]}.",
        f"It scores {rate(own.score)} on {counted(len(own.arm.rows), 'question')}{f' ({marks})' if marks else ''}, "
        f"and ranks {_rank(own, rows)} of {len(rows)}.",
    ]
    if shifts:
        shift, runs = shifts[-1], counted(max(1, len(shifts) - 1), "run")
        said.append(
            f"On the {runs} that {_published_judge(plan, shifts)} judged under the published prompt, this judge moves "
            f"the score by {signed(shift.gap.difference)} points (95% interval {signed_span(shift.gap.ci95)}), "
            f"and agrees on {rate(shift.agreement)} of the answers."
        )
    return said


def tables(plan: Plan, rows: Sequence[Row], shifts: Sequence[Shift]) -> list[Table]:
    return [_standing(plan, rows), _differences(plan, rows), *([_judges(plan, shifts)] if shifts else [])]


def write(plan: Plan, rows: Sequence[Row], shifts: Sequence[Shift], out: Path) -> None:
    first, *others = tables(plan, rows, shifts)
    first = replace(first, caption=" ".join([*sentences(plan, rows, ()), first.caption]))
    write_tables({table.name: table for table in (first, *others)}, out)
    own = next(row for row in rows if not row.gap)
    counts = dict(zip(("ahead_of", "behind", "tied_with"), map(len, _by_finding(rows).values()), strict=True))
    write_json(out / "standing.json", {"score": own.score.value, "rank": _rank(own, rows), "of": len(rows), **counts})
    for name, text in zip(("methods.md", "references.bib"), _methods(plan), strict=True):
        write_text(out / name, text)
    title = f"{plan.own.label} among others' published answers, under one judge"
    report = build_report([plan.own, *plan.public], title=title, baseline=plan.own, questions=False, hashed=True)
    lead = "Others produced the other answers. The trials of one system are pooled here, and apart in the ranking."
    section = Section("standing", "Standing", lead, tables=tables(plan, rows, shifts))
    report = replace(
        report, conclusions=[" ".join(sentences(plan, rows, shifts))], sections=[section, *report.sections]
    )
    write_text(out / "report.html", render(report))
    write_text(out / FIELD / ".gitignore", "# Others' answers, which may not be yours to publish.\n*\n")
    write_sums(out, [name for name in _FILES if (out / name).exists()])


def _by_finding(rows: Sequence[Row]) -> dict[str, list[str]]:
    gaps = [row.gap for row in rows if row.gap]
    return {
        "ahead of": [gap.b for gap in gaps if gap.significant and gap.difference > 0],
        "behind": [gap.b for gap in gaps if gap.significant and gap.difference < 0],
        "cannot be told from": [gap.b for gap in gaps if not gap.significant],
    }


def _rank(row: Row, rows: Sequence[Row]) -> int:
    return 1 + sum(other.score.value > row.score.value for other in rows)


def _model(run: RunFolder) -> str:
    """Return the model that answered, without the vendor that a router puts before it."""
    return model.name.rpartition("/")[2] if (model := run.config.answering.model) else NOT_STATED


def _standing(plan: Plan, rows: Sequence[Row]) -> Table:
    def cells(row: Row) -> list[str]:
        run = row.arm.runs[0]
        system, model, by = run.config.answering.system.name, _model(run), "you"
        if row.gap:
            by = plan.study.publisher_of(run.label)
            by += " (its vendor)" * plan.study.publishers[by].is_vendor_of(system)
            system += " (baseline)" * plan.study.runs[run.label].baseline
            model += f" {_SAME_MODEL}" * (model == _model(plan.own) != NOT_STATED)
        elif run.config.answering.by_others:
            by = run.config.answering.system.run_by or "others"
        prompt = stated.name if (stated := run.config.answering.prompt) else NOT_STATED if row.gap else MISSING
        made = [system, by, model, prompt, number(row.words, 1)]
        measured = [percent(row.score.score), span(row.score.ci95), percent(row.as_published)]
        return [row.arm.label, str(_rank(row, rows)), *measured, *made]

    own = next(at for at, row in enumerate(rows) if not row.gap)
    shared, asked = len(rows[own].arm.rows), plan.own.metrics.questions
    public = {run.label: plan.study.runs[run.label].notes for run in plan.public}
    return Table(
        "standing",
        f"The {shared:,} questions of {captions.dataset_of(plan.own)} that all runs scored, in percent.",
        ["Run", "Rank", "Score", "95% interval", "As published", "System", "Answers by", "Model", "Prompt", "Words"],
        list(map(cells, rows)),
        [
            "One judge does not make the answering models, prompts or lengths alike. "
            f"{_SAME_MODEL} marks the runs that state the model of {plan.own.label}.",
            Explanation(
                "As published is the score on these questions by the publisher's own verdicts, or its claim where "
                "those are not read. Words is the mean length of an answer. Intervals are clustered by episode."
            ),
            *[f"{asked - shared:,} of the run's {asked:,} questions are left out, as some run lacks them."]
            * (asked > shared),
            *plan.notes,
            *captions.caveats([plan.own, *plan.public]),
            *(Explanation(f"{label}: {note}") for label, notes in public.items() for note in notes),
        ],
        bold=frozenset({(own, 0), (own, 2)}),
    )


def _differences(plan: Plan, rows: Sequence[Row]) -> Table:
    return paired_table(
        "differences",
        f"{plan.own.label} minus each public run, in points, question by question.",
        ["Run"],
        ["n", "Difference", "95% interval", "Holm p", "Finding"],
        [PairedRow([row.gap.b], row.gap, holm_p=row.gap.holm_p) for row in rows if row.gap],
        ["Intervals are clustered by episode. The findings have Holm's correction for these rows."],
    )


def _published_judge(plan: Plan, shifts: Sequence[Shift]) -> str:
    return plan.published[shifts[0].label].config.judge.model or "the benchmark's judge"


def _judges(plan: Plan, shifts: Sequence[Shift]) -> Table:
    table = paired_table(
        "judges",
        f"The same answers under two judges, in percent. A is {captions.judge_of(plan.own)}, "
        f"and B is {_published_judge(plan, shifts)} under the published prompt.",
        ["Run"],
        ["n", "A", "B", "A - B", "95% interval"],
        [PairedRow([shift.label], shift.gap) for shift in shifts],
        ["Agreement is on pass or fail, by majority vote. Intervals are clustered by episode."],
    )
    added = [[percent(s.agreement.score), span(s.agreement.ci95), number(s.kappa, 2)] for s in shifts]
    rows = [row + cells for row, cells in zip(table.rows, added, strict=True)]
    return replace(table, header=[*table.header, "Agreement", "Its 95% interval", "Cohen's kappa"], rows=rows)


def _methods(plan: Plan) -> tuple[str, str]:
    """Return the run's own methods and references, with a paragraph and a reference for the public answers."""
    text, references = methods([plan.own], with_cost=False)
    cited, entries = zip(*_sources(plan), strict=True)
    paragraph = (
        f"We set it beside {counted(len(plan.public), 'run')} whose answers were published by {', '.join(cited)}. "
        "We did not run those systems. Their answers to the same questions were scored again by the same judge, and "
        "trials of one system were pooled by each question's mean score. Their answering models and prompts differ. "
        "Holm's correction covers the comparisons of our run with each of them."
    )
    return " ".join([f"{text}\n{paragraph}", *map(markdown.escape, plan.notes)]) + "\n", references + "".join(entries)


def _sources(plan: Plan) -> Iterator[tuple[str, str]]:
    """Yield how to cite each publisher, and its BibTeX entry."""
    labels = [run.label for run in plan.public]
    for name, publisher in plan.study.publishers.items():
        if not (own := [label for label in labels if label in publisher.runs]):
            continue
        cited = markdown.escape(f"{name} ({publisher.licence or 'no licence stated'})")
        if not (urls := [pin.url for label in own for pin in plan.study.pins_of(label)]):
            yield cited, ""
            continue
        key, scheme = "answers-" + re.sub(r"\W", "", name.lower()), urls[0].partition("://")[0]
        folder = f"{scheme}://{posixpath.commonpath([posixpath.dirname(url.partition('://')[2]) for url in urls])}"
        fields = f"title = {{Published answers}},\n  author = {{{{{latex.escape(name)}}}}},\n  url = {{{folder}/}}"
        yield f"{cited} [@{key}]", f"\n@misc{{{key},\n  {fields}\n}}\n"
