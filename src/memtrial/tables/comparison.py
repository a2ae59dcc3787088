"""What `memtrial compare` prints: sentences first, then tables."""

from collections.abc import Iterator, Sequence

from memtrial.analysis.comparison import Comparison, Effect, Trials
from memtrial.analysis.paired import Difference, Pair, Ranking
from memtrial.io.console import counted, print_result
from memtrial.results.run_folder import RunFolder
from memtrial.tables import terminal
from memtrial.tables.paired import PairedRow, paired_table
from memtrial.tables.table import MISSING, Table, percent, span

_DETECTABLE = "The smallest gap that these questions could reliably detect is"
_CLUSTERED = "Intervals are 95%, clustered by episode."


def points(pair: Difference) -> str:
    """Write the size of a difference, with its interval on the same side of zero."""
    size = f"{100 * abs(pair.difference):.2f} points"
    if not pair.ci95.ends:
        return size
    low, high = pair.ci95.ends
    low, high = (low, high) if pair.difference >= 0 else (-high, -low)
    return f"{size} (95% interval {100 * low:z.1f} to {100 * high:z.1f})"


def verdict(result: Comparison) -> Iterator[str]:
    """Yield the sentences that say which run is ahead, and how sure that is."""
    if ranking := result.ranking:
        best = ranking.ranking[0]
        ties = ", ".join(best.tied_with)
        standing = f"but cannot be told apart from {ties}" if ties else "and is ahead of every other run beyond chance"
        yield f"{best.run} ranks first on {counted(ranking.shared_questions, 'shared question')}, {standing}."
        if gaps := sorted(pair.detectable for pair in ranking.pairs if pair.detectable):
            yield f"{_DETECTABLE} {100 * gaps[0]:.1f} to {100 * gaps[-1]:.1f} points, by pair."
    elif pair := result.pair:
        ahead, behind = (pair.a, pair.b) if pair.difference >= 0 else (pair.b, pair.a)
        shared = counted(pair.questions, "shared question")
        if pair.significant:
            yield f"{ahead} is ahead of {behind} by {points(pair)} on {shared}, which is more than chance explains."
        else:
            yield f"{ahead} and {behind} cannot be told apart: the gap is {points(pair)} on {shared}."
        if pair.detectable:
            yield f"{_DETECTABLE} {100 * pair.detectable:.1f} points."
    for pool in result.trials:
        yield (
            f"Pooled, {pool.run} scores {pool.score:.2%}, and its trials have a standard deviation of "
            f"{100 * pool.trial_deviation:.2f} points."
        )


def cautions(result: Comparison) -> Iterator[str]:
    """Yield the reasons why a gap may not mean what it seems to."""
    differing, unknown = list(result.protocol_differences), list(result.protocol_unknowns)
    if len(differing) > 1:
        so = "see each factor's effect" if result.factors else "the gap cannot be put down to any one"
        yield f"The protocols differ in more than one way ({', '.join(differing)}), so {so}."
    if unknown and len(differing) + len(unknown) > 1:
        yield f"Not known to be like for like: a run does not state its {', '.join(unknown)}."
    if "dataset" in differing:
        yield "The runs read different data. A question with the same words and gold may have had another history."
    for run, count in result.altered_rows.items():
        yield f"{run} was imported with {counted(count, 'altered row')}, whose question or gold is not the dataset's."
    if result.pair:
        yield from _on_pairing(result.pair, result.ranking)


def _on_pairing(pair: Pair, ranking: Ranking | None) -> Iterator[str]:
    if ranking:
        shared, interval = ranking.shared_questions, ranking.ranking[0].ci95
        scored = {row.run: row.scored for row in ranking.ranking}
    else:
        shared, interval = pair.questions, pair.ci95
        scored = {pair.a: shared + pair.unpaired["a"], pair.b: shared + pair.unpaired["b"]}
    if max(scored.values()) > shared:
        sizes = " and ".join(f"{count:,} in {run}" for run, count in scored.items())
        yield f"This is a subset: {shared:,} scored questions are shared, of {sizes}."
    if pair.same_answers and pair.difference:
        yield f"{pair.a} and {pair.b} hold the same answers, so the gap between them is the judging's alone."
    if blind := pair.paired_by_id_alone:
        yield f"A run lacks the text of {counted(blind, 'question')}, so only their ids say that they are the same."
    if interval.unit == "question":
        yield "The questions are of one episode, or name none, so the interval holds for that episode only."
    if not ranking and pair.se == 0 and pair.difference:
        yield "The gap is the same throughout, so its interval and test take the questions as independent."


def tables(result: Comparison) -> Iterator[Table]:
    if result.ranking:
        yield from _ranking(result.ranking)
    elif result.pair:
        yield _by_category(result.pair)
    if result.factors:
        yield _factors(result.factors)
    if result.trials:
        yield _trials(result.trials)
    if parts := result.protocol_differences | result.protocol_unknowns:
        rows = [list(row) for row in zip(result.runs, *parts.values(), strict=True)]
        yield Table("protocols", "Where the protocols differ, or may.", ["Run", *map(str.capitalize, parts)], rows)


def show_flips(pair: Pair, most: int, runs: Sequence[RunFolder]) -> None:
    """Print up to `most` of the questions that only one side passed, for each side.

    Each comes with the command that traces it in the run of `runs` that failed it, if that side is one run.
    """
    for side, label, other in (("a", pair.a, pair.b), ("b", pair.b, pair.a)):
        failing = next((run for run in runs if run.label == other), None)
        flips = [flip for flip in pair.flipped if flip.passed == side]
        if flips and most:
            terminal.show_line(f"Passed by {label} only ({min(most, len(flips)):,} of {len(flips):,}):", 0, 0)
            for flip in flips[:most]:
                answers = {"A": flip.answer_a or "", "B": flip.answer_b or ""}
                terminal.show_quotes({flip.id: flip.question, "gold": flip.gold, **answers}, 2)
                if failing and any(answer.id == flip.id for answer in failing.answers):
                    print_result(f"    {failing.trace_command(flip.id)}")
            print_result()


def _by_category(result: Pair) -> Table:
    return paired_table(
        "paired",
        f"A is {result.a}, and B is {result.b}. Scores in percent.",
        ["Category"],
        ["n", "A", "B", "A - B", "95% interval", "Only A", "Only B", "McNemar p"],
        (PairedRow([name], pair) for name, pair in [("all", result), *result.by_category.items()]),
        [f"{_CLUSTERED} McNemar's test ignores episodes, so the interval decides."],
    )


def ranking_rows(result: Ranking, columns: Sequence[str]) -> Iterator[list[str]]:
    """Yield each run's cells under these headings."""
    for row in result.ranking:
        cells = {
            "Run": row.run,
            "Rank": str(row.rank),
            "n": f"{result.shared_questions:,}",
            "Score": percent(row.score),
            "95% interval": span(row.ci95),
            "Cannot be told from": "; ".join(row.tied_with) or MISSING,
        }
        yield [cells[column] for column in columns]


def _ranking(result: Ranking) -> Iterator[Table]:
    columns = ["Run", "Rank", "Score", "95% interval", "Cannot be told from"]
    yield Table(
        "ranking",
        f"Ranking on the {result.shared_questions:,} questions that all scored, in percent.",
        columns,
        list(ranking_rows(result, columns)),
        [f"{_CLUSTERED} Ties are by paired tests, with Holm's correction for {len(result.pairs)} pairs."],
    )


def _factors(effects: list[Effect]) -> Table:
    rows = (
        PairedRow(
            [f"{each.factor}: {each.against} to {each.level}", ", ".join(each.held.values()) or "on average"], each.gain
        )
        for each in effects
    )
    return paired_table(
        "factors", "Each factor's effect, in points.", ["Change", "With"], ["Effect", "95% interval"], rows
    )


def _trials(pools: list[Trials]) -> Table:
    return Table(
        "trials",
        "Trials of one config, pooled, in percent.",
        ["Run", "n", "Score", "95% interval", "Each trial", "Trial deviation"],
        [
            [
                pool.run,
                f"{pool.questions:,}",
                percent(pool.score),
                span(pool.ci95),
                ", ".join(map(percent, pool.trial_scores)),
                percent(pool.trial_deviation),
            ]
            for pool in pools
        ],
        ["The interval is for the choice of episodes. The deviation is what running again changes."],
    )
