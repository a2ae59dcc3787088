"""The checks of `memtrial audit`: what could make a run's score misleading, found with no model call."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import get_args

from memtrial.analysis.lexical import contains_gold
from memtrial.analysis.paired import compare_pair
from memtrial.analysis.scored import Arm, NothingSharedError, Scored, align_questions, arm_of, judging_command
from memtrial.analysis.served import CUT_OFF, doubts
from memtrial.io.console import counted, warn
from memtrial.pins import UnavailableError
from memtrial.protocols import benchmark_of
from memtrial.records import Answer
from memtrial.results.comparability import other_differences, questions_held
from memtrial.results.config import Control
from memtrial.results.run_folder import RunFolder
from memtrial.tables.comparison import points

_EXAMPLES = 3
_NOT_JUDGED = "judge_not_run"
_NOTABLE_SHARE = 0.01
_NOTABLE_LENGTH_GAP = 0.1
_FEWEST_FOR_QUARTERS = 20
_NOTABLE_SPLIT = 0.05
_NOTABLE_SHORTFALL = 0.1
_FEWEST_ROWS = 5
_NOTABLE_RATIO = 2
_LOOP_WORDS, _LOOP_PHRASE = 500, 8  # the least words of a loop, and those of a phrase that it repeats


@dataclass(frozen=True)
class Example:
    id: str
    question: str
    gold: str
    answer: str
    score: float


@dataclass(frozen=True)
class Finding:
    """What one check found."""

    check: str  # a short heading
    text: str  # a sentence or two, which may hold others' text
    warning: bool = False
    examples: tuple[Example, ...] = ()
    category: str | None = None  # whose score it makes doubtful


def examples(rows: Sequence[Scored]) -> tuple[Example, ...]:
    """Pick a few examples, spread evenly over the rows."""
    picked = rows[:: max(1, len(rows) // _EXAMPLES)][:_EXAMPLES]
    return tuple(
        Example(row.answer.id, row.answer.question, " | ".join(row.answer.golds), row.answer.answer or "", row.score)
        for row in picked
    )


def audit_runs(runs: Sequence[RunFolder], others: Sequence[RunFolder]) -> dict[RunFolder, list[Finding]]:
    """Audit each run against the rest and against `others`. Warn of any of `others` that shares no question with it."""
    everything = list({run.path.resolve(): run for run in (*others, *runs)}.values())
    for run, other in product(runs, others):
        try:
            align_questions([arm_of(run), arm_of(other)])
        except NothingSharedError:
            warn(f"{other.label} shares no scored question with {run.label}, so is not set against it.")
    return {run: audit(run, everything) for run in runs}


def audit(run: RunFolder, others: Sequence[RunFolder] = ()) -> list[Finding]:
    """Return the findings on a run, warnings first. It is compared with those of `others` that share questions."""
    arm = arm_of(run)
    findings = [*check_import(run), *check_unanswered(arm), *check_doubts(run)]
    if arm.rows:
        findings += [
            *check_golds(arm),
            *check_loops(arm),
            *check_length(arm),
            *check_repeats(arm),
            *check_against_lexical(arm),
            *check_against_others(
                arm, [arm_of(other) for other in others if other.path.resolve() != run.path.resolve()]
            ),
        ]
    return sorted(findings, key=lambda finding: not finding.warning)


def words(row: Scored) -> int:
    return len((row.answer.answer or "").split())


def check_doubts(run: RunFolder) -> Iterator[Finding]:
    """Report other models, cut prompts, missing markers and empty retrievals."""
    for title, clause in doubts(run.metrics):
        if title != CUT_OFF:  # which has a finding of its own, with examples
            yield Finding(title, f"{clause[0].upper()}{clause[1:]}.", warning=True)


def check_unanswered(arm: Arm) -> Iterator[Finding]:
    """Report failed questions, and answers that are empty or cut off."""
    run = arm.runs[0]
    metrics = run.metrics
    if unjudged := not arm.rows and _NOT_JUDGED in metrics.failures:
        yield Finding("No verdicts", f"To judge its answers: {judging_command(run)}", warning=True)
    if metrics.failed and not unjudged:
        causes = ", ".join(f"{count:,} {status}" for status, count in metrics.failures.items())
        yield Finding(
            "Failed questions",
            f"{metrics.failed:,} of {metrics.questions:,} questions have no score ({causes}), and are left out. "
            f"With them the score could be anywhere from {metrics.bounds.low:.2%} to "
            f"{metrics.bounds.high:.2%}.",
            warning=True,
        )
    kinds: dict[str, Callable[[Answer], bool]] = {
        "empty": lambda answer: answer.answer is not None and not answer.answer.strip(),
        "cut off": lambda answer: answer.cut_off,
    }
    errored = run.config.imported and run.config.imported.rows["errored"]
    clean = [] if metrics.failed or errored else ["failed"]
    for kind, applies in kinds.items():
        if not (count := sum(map(applies, run.answers))):
            if kind == "empty" or any(answer.model for answer in run.answers):  # only a provider tells of a cut
                clean.append(kind)
            elif run.config.imported:
                yield Finding("Answers cut off", "Not checked, as an imported file does not record it.")
            continue
        passes = [row for row in arm.rows if applies(row.answer) and row.passed]
        share = count / len(run.answers)
        yield Finding(
            f"Answers {kind}",
            f"{count:,} of {len(run.answers):,} answers ({share:.1%}) {'is' if count == 1 else 'are'} {kind}, "
            f"and the judge passed {len(passes):,} of them.",
            warning=share >= _NOTABLE_SHARE or (kind == "empty" and bool(passes)),
            examples=examples(passes),
        )
    if clean:
        yield Finding("Answers", f"There is no {' or '.join(clean)} answer.")


def check_golds(arm: Arm) -> Iterator[Finding]:
    """Report the passes that rest on a gold which the benchmark's corrected key rejects."""
    benchmark = benchmark_of(arm.dataset.name, arm.dataset.target)
    if not (key := benchmark.answer_key) or arm.dataset.answer_key:
        return
    if not any(row.answer.golds and row.answer.question for row in arm.rows):
        yield Finding(
            "Faulty golds", "Not checked, as the run lacks its questions or golds. Import it with its dataset."
        )
        return
    try:
        faulty = key.corrections([row.answer for row in arm.rows])
    except UnavailableError as error:
        yield Finding(
            "Faulty golds", f"Not checked, as the list of {benchmark.title}'s faulty golds is not at hand. {error}"
        )
        return
    sound = [row for row in arm.rows if row.answer.id not in faulty]
    passes = [row for row in arm.rows if row.answer.id in faulty and row.passed]
    if not faulty:
        yield Finding("Faulty golds", f"None of its questions is among those of {benchmark.title} with a faulty gold.")
        return
    rest = (
        f"Without them the score is {arm.mean(sound).value:.2%}, not {arm.mean(arm.rows).value:.2%}. " if sound else ""
    )
    yield Finding(
        "Faulty golds",
        f"{key.source} finds a wrong or unsupported gold in {counted(len(faulty), 'question')}. "
        f"{rest}{len(passes):,} of the run's passes rest on such a gold.",
        warning=len(passes) >= _NOTABLE_SHARE * len(arm.rows),
        examples=examples(passes),
    )


def is_loop(row: Scored) -> bool:
    """Tell whether an answer is long, and more than half of it repeats what it has said."""
    if len(said := (row.answer.answer or "").split()) < _LOOP_WORDS:
        return False
    return 2 * len({tuple(said[at : at + _LOOP_PHRASE]) for at in range(len(said))}) < len(said)


def check_loops(arm: Arm) -> Iterator[Finding]:
    """Report the answers in which the model went round in circles."""
    if loops := list(filter(is_loop, arm.rows)):
        sizes = " to ".join(f"{size:,}" for size in sorted({min(map(words, loops)), max(map(words, loops))}))
        yield Finding(
            "Answers that loop",
            f"{counted(len(loops), 'answer')} of {sizes} words mostly repeat{'s' * (len(loops) == 1)} the same text, "
            f"and the judge passed {sum(row.passed for row in loops):,} of them. Mean lengths here leave them out.",
            warning=True,
            examples=examples(loops),
        )


def check_length(arm: Arm) -> Iterator[Finding]:
    """Report whether long answers score more than short ones."""
    rows = [row for row in arm.rows if words(row)]
    if len(rows) < _FEWEST_FOR_QUARTERS:
        return
    low, median, high = statistics.quantiles(map(words, rows), n=4)
    if low == high:
        yield Finding("Answer length", f"Most answers have {counted(int(median), 'word')}, so length explains little.")
        return
    short, long = [row for row in rows if words(row) <= low], [row for row in rows if words(row) >= high]
    of_short, of_long = (statistics.fmean(row.score for row in quarter) for quarter in (short, long))
    notable = of_long - of_short >= _NOTABLE_LENGTH_GAP
    yield Finding(
        "Answer length",
        f"The median answer has {median:g} words. The {len(short):,} shortest "
        f"(up to {counted(max(map(words, short)), 'word')}) score {of_short:.1%}, "
        f"and the {len(long):,} longest (from {min(map(words, long))}) score {of_long:.1%}."
        + (" The judge may be rewarding length." if notable else ""),
        warning=notable,
    )


def check_repeats(arm: Arm) -> Iterator[Finding]:
    """Report how often the judge's repeats disagree."""
    count = len(arm.rows[0].verdicts)
    if count == 1:
        if not arm.runs[0].config.judge.is_lexical:
            yield Finding("Judge repeats", "There is one verdict per question, so the judge's own noise is not known.")
        return
    split = [row for row in arm.rows if len(set(row.verdicts)) > 1]
    share = len(split) / len(arm.rows)
    yield Finding(
        "Judge repeats",
        f"The judge's {count} repeats disagree on {len(split):,} of {len(arm.rows):,} questions ({share:.1%}).",
        warning=share >= _NOTABLE_SPLIT,
        examples=examples(split),
    )


def check_against_lexical(arm: Arm) -> Iterator[Finding]:
    """Report where the judge disagrees with a plain search for the gold in the answer."""
    check = "Judge against lexical"
    if arm.runs[0].config.judge.is_lexical:
        return
    if not (rows := [row for row in arm.rows if row.answer.golds]):
        yield Finding(check, "Not checked, as the run has no golds. Import it with its dataset.")
        return
    has_gold = {row.answer.id for row in rows if contains_gold(row.answer)}
    by_category = defaultdict(list)
    for row in rows:
        by_category[row.answer.category].append(row)
    for name, same in sorted(by_category.items()):
        zeros = [row for row in same if row.answer.id in has_gold and not row.score]
        judged = sum(row.score for row in same) / len(same)
        lexical = sum(row.answer.id in has_gold for row in same) / len(same)
        if len(zeros) >= _FEWEST_ROWS and lexical - judged >= _NOTABLE_SHORTFALL:
            yield Finding(
                check,
                f"{name} scores {judged:.1%}, yet {lexical:.1%} of its {len(same):,} answers contain the gold: "
                f"{len(zeros):,} of those were scored 0.",
                warning=True,
                examples=examples(zeros),
                category=name,
            )
    zeros = [row for row in rows if row.answer.id in has_gold and not row.score]
    yield Finding(
        check,
        f"Of the {len(has_gold):,} answers that contain the gold word for word, the judge failed {len(zeros):,}.",
        examples=examples(zeros),
    )
    passes = [row for row in rows if row.passed]
    reworded = [row for row in passes if row.answer.id not in has_gold]
    yield Finding(
        check,
        f"{len(reworded):,} of the {len(passes):,} passes lack the gold's own words, and so rest on the judge alone.",
        examples=examples(reworded),
    )


def check_import(run: RunFolder) -> Iterator[Finding]:
    """Report that a run is a subset, and any unmet claim or unsound row of an imported file."""
    held, full_size = questions_held(run), run.config.dataset.full_size or run.metrics.questions
    if held < full_size:
        text = f"It is a subset: {held:,} of {full_size:,} questions. A claim for all of them is not like for like."
        yield Finding("Subset", text, warning=True)
    if not (imported := run.config.imported):
        return
    for claim in imported.claims:
        if claim.recount is not None and not claim.holds:
            text = f"{claim.source} claims {claim.value:.2%}, and the rows give {claim.recount:.2%}."
            yield Finding("Claim", text[0].upper() + text[1:], warning=True)
    if faults := [f"{count:,} {kind}" for kind, count in imported.rows.items() if count]:
        yield Finding("Imported rows", f"The file has rows that are not sound: {', '.join(faults)}.", warning=True)
    for note in imported.notes:
        yield Finding("Imported file", note)


def check_against_others(arm: Arm, others: Sequence[Arm]) -> Iterator[Finding]:
    """Compare a run with others, by the length of its answers and against the controls."""
    own_role = arm.runs[0].config.answering.system.role
    seen = {own_role}
    for other in others:
        try:
            shared, pair = align_questions([arm, other]), compare_pair(arm, other)
        except NothingSharedError:
            continue
        usual = [both for both in shared if not any(map(is_loop, both))] or shared
        own, theirs = (statistics.fmean(map(words, side)) for side in zip(*usual, strict=True))
        side = "above" if pair.difference >= 0 else "below"
        role = other.runs[0].config.answering.system.role
        # With no memory a run is terse because it knows nothing.
        notable = own >= _NOTABLE_RATIO * theirs > 0 and pair.difference > 0 and role != "no-memory"
        yield Finding(
            "Length against others",
            f"Its answers average {own:.1f} words against {theirs:.1f} for {other.label}, and it scores "
            f"{100 * abs(pair.difference):.2f} points {side} that run."
            + (" Longer answers have more chances to touch the gold." if notable else ""),
            warning=notable,
        )
        if role and role != own_role:
            seen.add(role)
            unlike, unknown = other_differences(arm.runs[0], other.runs[0], apart_from="system")
            beaten = pair.significant and pair.difference > 0
            yield Finding(
                "Controls",
                f"It is {points(pair)} {side} the {role} control, {other.label}"
                + ("." if pair.significant else ", which is within chance.")
                + (f" The two also differ in {', '.join(unlike)}." if unlike else "")
                + (f" Not stated for both, and so not known to be the same: {', '.join(unknown)}." if unknown else ""),
                warning=not beaten or bool(unlike or unknown),
            )
    if lacking := [role for role in get_args(Control) if role not in seen]:
        yield Finding(
            "Controls",
            f"Not set against a {' or '.join(lacking)} control, as none was given that shares its questions.",
        )
