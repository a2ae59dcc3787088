"""What `memtrial audit` prints."""

from collections.abc import Iterator, Sequence

from memtrial.audit.agreement import AcrossJudges, CorrectedScore
from memtrial.audit.findings import Finding
from memtrial.io.console import counted, print_result
from memtrial.results.metrics import CountedMeasure, Estimate
from memtrial.results.run_folder import RunFolder
from memtrial.tables import captions, terminal
from memtrial.tables.comparison import ranking_rows
from memtrial.tables.table import Table, number, percent, rate, span

_CHANGES = {
    "reversed": "{a} moves ahead of {b}",
    "swapped": "{a} and {b} change places, and still cannot be told apart",
    "tied": "{a} and {b} can no longer be told apart",
    "separated": "{a} comes clear of {b}",
}
_PROBES = {
    "specific": "Wrong, specific: accepted",
    "vague": "Wrong, vague: accepted",
    "golds": "The gold itself: rejected",
}


def headline(run: RunFolder, findings: Sequence[Finding]) -> str:
    metrics = run.metrics
    standing = f"{captions.label_of(run)} has no score."
    if metrics.score is not None:
        standing = f"{captions.label_of(run)} scores {rate(metrics)} on {counted(metrics.scored, 'question')}."
    warned = dict.fromkeys(finding.check.lower() for finding in findings if finding.warning)
    return f"{standing} " + (f"Look first at: {', '.join(warned)}." if warned else "No check gives a warning.")


def show_findings(run: RunFolder, findings: Sequence[Finding]) -> None:
    for finding in findings:
        terminal.show_line(f"{'WARNING' if finding.warning else 'note':9}{finding.check}: {finding.text}", 0, 9)
        for example in finding.examples:
            quotes = {example.id: example.question, "gold": example.gold, f"scored {example.score:.2g}": example.answer}
            terminal.show_quotes(quotes, 11)
            print_result(f"{'':13}{run.trace_command(example.id)}")
    print_result()


def calibration_sentence(judge: str, rates: dict[str, CountedMeasure]) -> str:
    def share(kind: str) -> str:
        return "an unknown share" if rates[kind].score is None else f"{rates[kind].score:.2%}"

    golds = f", and rejects {share('golds')} of the golds themselves" if "golds" in rates else ""
    return f"{judge} accepts {share('specific')} of specific wrong answers and {share('vague')} of vague ones{golds}."


def calibration(by_judge: dict[str, dict[str, CountedMeasure]]) -> Table:
    return Table(
        "calibration",
        "A judge's errors on answers to LoCoMo whose truth is known, in percent.",
        ["Judge", "Error", "Rate", "95% interval", "n"],
        [
            [judge, _PROBES[kind], percent(found.score), span(found.ci95), captions.size_of(found)]
            for judge, rates in by_judge.items()
            for kind, found in rates.items()
        ],
        ["The wrong answers are model-written, and are from dial481/locomo-audit (CC BY-NC 4.0)."],
    )


def rejudged_sentences(result: AcrossJudges) -> Iterator[str]:
    first, *others = result.judges
    if others and result.judges[first].pairs:
        kinds = {change.change for change in result.changes}
        if "reversed" in kinds:
            yield "The ranking depends on the judging."
        elif "swapped" in kinds:
            yield "The order of the runs holds under every judging, except among runs that cannot be told apart."
        else:
            yield "The order of the runs holds under every judging."
        for change in result.changes:
            yield f"With {change.judge}, {_CHANGES[change.change].format(a=change.a, b=change.b)}."
    else:
        for judge, found in result.judges.items():
            best = found.ranking[0]
            yield f"{best.run} scores {best.score:.2%} {'' if judge == 'as stored' else 'with '}{judge}."
    if shares := [pair.agreement for pair in result.agreement]:
        yield f"The judgings agree on {'at least ' if len(shares) > 1 else ''}{min(shares):.1%} of the answers."


def rejudged(result: AcrossJudges) -> Iterator[Table]:
    columns = ["Run", "Rank", "Score", "95% interval", "n", "Cannot be told from"]
    yield Table(
        "judges",
        "The same answers under each judging, in percent.",
        ["Judging", *columns],
        [[judge, *row] for judge, found in result.judges.items() for row in ranking_rows(found, columns)],
    )
    if result.agreement:
        yield Table(
            "agreement",
            "Agreement on pass or fail, by majority vote.",
            ["One", "The other", "Answers", "Agreement in percent", "Cohen's kappa"],
            [
                [pair.a, pair.b, f"{pair.answers:,}", percent(pair.agreement), number(pair.kappa, 2)]
                for pair in result.agreement
            ],
        )


def labelled_sentences(label: str, result: CorrectedScore) -> Iterator[str]:
    corrected = Estimate(score=result.score, se=None, ci95=result.ci95)
    yield f"By your labels {label} scores {rate(corrected)}, where the judge gives {rate(result.judged)}."
    kappa = "" if result.kappa is None else f" (Cohen's kappa {result.kappa:.2f})"
    yield f"The judge agrees with you on {result.agreement:.1%} of {counted(result.answers, 'answer')}{kappa}."


def labelled(result: CorrectedScore) -> Table:
    passes, fails = result.judge_passes, result.answers - result.judge_passes
    rows = [
        ["passed", f"{passes - result.passed_wrongly:,}", f"{result.passed_wrongly:,}"],
        ["failed", f"{result.failed_wrongly:,}", f"{fails - result.failed_wrongly:,}"],
    ]
    return Table("labels", "The labelled answers.", ["The judge", "You: correct", "You: wrong"], rows)
