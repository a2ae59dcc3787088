"""Puts a diagnosis into sentences, tables and JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from pydantic_core import to_jsonable_python

from memtrial.analysis.leaks import leaked
from memtrial.audit.findings import Example, examples
from memtrial.diagnosis.classes import Cause, ClassComparison, Diagnosis, causes_of
from memtrial.io.console import counted, print_result
from memtrial.results.metrics import Estimate
from memtrial.tables import captions, terminal
from memtrial.tables.table import MISSING, Table, percent, rate, signed, signed_span, span

MEANINGS: dict[Cause, str] = {
    "leaked": "a forgotten or another user's value was retrieved or said, even if the answer is right",
    "gold_faulty": "the corrected answer key rejects the gold",
    "judge_doubtful": "the judge's votes were split, or it failed an answer that contains the gold",
    "not_declined": "the history holds no answer, and one was offered",
    "misread": "all the evidence was retrieved, and the answer is still wrong",
    "not_retrieved": "some evidence did not reach the context",
    "not_stored": "some evidence is not among the system's memories",
    "unknown": "the run does not show what became of the evidence",
}
_ESTIMATED = "memories with no sources were matched to turns by their words"


def headline(found: Diagnosis) -> str:
    """Say where most points are lost."""
    whole, label = found.breakdown(), captions.label_of(found.arm.runs[0])
    if not found.classes:
        return f"{label} loses no answer: all {counted(whole.questions, 'scored question')} passed."
    cause = max(found.causes, key=lambda each: whole.shares[each].value)
    lost = "points" if found.arm.weighted else "answers"
    return (
        f"{label} loses most {lost} to {cause}{' (estimated)' if found.traces.estimated else ''}: {MEANINGS[cause]}. "
        f"That is {whole.counts[cause]:,} of its {counted(len(found.classes), 'wrong answer')}, and "
        f"{rate(whole.shares[cause])} of {counted(whole.questions, 'question')}."
    )


def notes(found: Diagnosis) -> Iterator[str]:
    """Yield how the classes were found, and what could not be told."""
    run, traces, causes = found.arm.runs[0], found.traces, set(found.classes.values())
    if recall := found.evidence_recall():
        name = "Estimated evidence recall" if traces.estimated else "Evidence recall"
        yield f"{name} is {rate(recall)}, over {counted(recall.questions, 'question')}."
    if traces.estimated:
        yield f"The classes are estimated: {_ESTIMATED}. For exact ones, have retrieve() give each item's sources."
    if traces.from_gold:
        yield "The dataset names no evidence, so the turns that contain the gold stand for it."
    if _merges_classes(found):
        yield "not_retrieved includes what was never stored. To separate the two, give the system a memories() method."
    if "unknown" in causes and all(row.answer.passages is None for row in found.arm.rows):
        fix = "import it with --map context=FIELD" if run.config.imported else "use retrieve() in place of query()"
        yield f"The run does not show what was retrieved. To see that, {fix}."
    elif "unknown" in causes and not found.lacking:
        yield "A question with no evidence to look for is unknown."
    yield from found.lacking
    yield from captions.caveats([run])


def _merges_classes(found: Diagnosis) -> bool:
    return "not_retrieved" in found.classes.values() and not found.traces.has_memories


def tables(found: Diagnosis) -> Iterator[Table]:
    whole, runs = found.breakdown(), found.arm.runs
    estimated = ", estimated" if found.traces.estimated else ""
    yield Table(
        "classes",
        captions.caption(f"Wrong answers by class{estimated}", runs, [whole.questions]),
        ["Class", "Answers", "Percent of questions", "95% interval", "Meaning"],
        [
            [cause, MISSING, MISSING, MISSING, f"not measured ({MEANINGS[cause]})"]
            if cause in found.unmeasured
            else [cause, f"{whole.counts[cause]:,}", percent(share.score), span(share.ci95), MEANINGS[cause]]
            for cause, share in whole.shares.items()
        ],
        captions.interval_notes(runs),
    )
    if present := [cause for cause in found.causes if whole.counts[cause]]:
        yield Table(
            "classes-by-category",
            f"Wrong answers by category{estimated}, with their percent of its questions and its 95% interval.",
            ["Category", "n", *present],
            [
                [name, f"{part.questions:,}", *(_cell(part.counts[cause], part.shares[cause]) for cause in present)]
                for name, part in found.by_category().items()
            ],
        )


def _cell(count: int, share: Estimate) -> str:
    return f"{count:,}: {100 * share.value:.1f} ({span(share.ci95)})"


def examples_by_class(found: Diagnosis) -> dict[Cause, tuple[Example, ...]]:
    rows = found.arm.rows
    return {
        cause: examples([row for row in rows if found.classes.get(row.answer.id) == cause]) for cause in found.causes
    }


def show_examples(found: Diagnosis) -> None:
    answers = {row.answer.id: row.answer for row in found.arm.rows}
    for cause, picked in examples_by_class(found).items():
        if picked:
            terminal.show_line(f"Examples of {cause}:", 0, 0)
            for example in picked:
                quotes = {example.id: example.question, "gold": example.gold, "answer": example.answer}
                values = ", ".join(leaked(answers[example.id]))
                terminal.show_quotes(quotes | ({"leaked": values} if values else {}), 2)
                print_result(f"    {found.arm.runs[0].trace_command(example.id)}")
            print_result()


def as_json(found: Diagnosis) -> dict[str, Any]:
    """Return what `memtrial diagnose --json` prints."""
    fields = {
        "run": found.arm.label,
        "summary": headline(found),
        "wrong": len(found.classes),
        **vars(found.breakdown()),
        "by_category": found.by_category(),
        "not_measured": sorted(found.unmeasured),
        "estimated": found.traces.estimated,
        "evidence_from_gold": found.traces.from_gold,
        "has_memories": found.traces.has_memories,
        "evidence_recall": found.evidence_recall(),
        "examples": {cause: list(map(asdict, picked)) for cause, picked in examples_by_class(found).items()},
        "classes": found.classes,
        "notes": list(notes(found)),
    }
    return dict(to_jsonable_python(fields))


def counts_table(diagnoses: Sequence[Diagnosis]) -> Table:
    """Return a row of counts for each run. It holds none of the dataset's text."""
    runs = [found.arm.runs[0] for found in diagnoses]
    rows, causes = [], causes_of(diagnoses)
    for run, found in zip(runs, diagnoses, strict=True):
        counts = Counter(found.classes.values())
        cells = [MISSING if cause in found.unmeasured else f"{counts[cause]:,}" for cause in causes]
        rows.append([captions.label_of(run), f"{counts.total():,}", *cells])
    return Table(
        "diagnosis",
        captions.caption("Wrong answers by class", runs),
        ["Run", "Wrong", *causes],
        rows,
        [
            *(f"{cause}: {MEANINGS[cause]}." for cause in causes),
            *_comparison_notes(diagnoses),
            *captions.caveats(runs),
        ],
    )


def moves_table(compared: ClassComparison) -> Table:
    """Return the table of `memtrial compare`, whose caption says which class moved most."""
    moved = compared.moves
    cause = max(moved, key=lambda each: abs(moved[each].gap.estimate.value))
    most = f"The class that moved most is {cause}." if moved[cause].gap.estimate.value else "No class moved."
    rows = []
    for name, move in moved.items():
        if move.a or move.b:
            gap = move.gap.estimate
            rows.append([name, f"{move.a:,}", f"{move.b:,}", signed(gap.value), signed_span(gap.ci95)])
    return Table(
        "classes",
        f"Wrong answers by class. {most}",
        ["Class", "A", "B", "A - B in points", "95% interval"],
        rows,
        _comparison_notes([compared.a, compared.b]),
    )


def moves_json(compared: ClassComparison) -> dict[str, Any]:
    """Return the fields that `memtrial compare --json` gains."""
    by_class = {
        cause: {"a": move.a, "b": move.b, "difference": move.gap.estimate.score, "ci95": move.gap.estimate.ci95}
        for cause, move in compared.moves.items()
    }
    return {"by_class": to_jsonable_python(by_class), "class_notes": _comparison_notes([compared.a, compared.b])}


def _comparison_notes(diagnoses: Sequence[Diagnosis]) -> list[str]:
    said = []
    if estimated := [found.arm.label for found in diagnoses if found.traces.estimated]:
        said.append(f"Estimated, as {_ESTIMATED}: {', '.join(estimated)}.")
    for found in diagnoses:
        others = {cause for other in diagnoses for cause in other.classes.values()}
        if hidden := [cause for cause in found.causes if cause in found.unmeasured and cause in others]:
            said.append(f"Not measured in {found.arm.label}, so not like for like: {', '.join(hidden)}.")
    if any(found.traces.from_gold for found in diagnoses):
        said.append("The turns that contain the gold stand for the evidence.")
    if merged := [found.arm.label for found in diagnoses if _merges_classes(found)]:
        said.append(f"With no memories(), not_retrieved includes what was never stored: {', '.join(merged)}.")
    return said + list(dict.fromkeys(sentence for found in diagnoses for sentence in found.lacking))
