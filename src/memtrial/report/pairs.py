"""Compares every two runs that share questions. Only runs of one known protocol are tested against each other."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product

from memtrial.analysis.paired import Contrast, holm, rank
from memtrial.analysis.scored import Arm, NothingSharedError, arm_of
from memtrial.io.console import counted
from memtrial.report.figures import Mark, Row, forest
from memtrial.report.html import Chart, Section
from memtrial.results.comparability import ProtocolGroup, other_differences, protocols
from memtrial.results.config import NOT_STATED
from memtrial.results.intervals import LEVEL
from memtrial.results.run_folder import RunFolder
from memtrial.tables.comparison import points
from memtrial.tables.paired import WEIGHTED, PairedRow, paired_table
from memtrial.tables.table import signed, signed_span

_MOST_FOR_ALL_PAIRS = 4
_COLUMNS = ["Difference", "95% interval", "n", "Only A", "Only B", "Holm p", "Differs in", "Not stated"]


@dataclass(frozen=True)
class RunPair:
    """Two runs on the questions that both scored. `contrast.a` is the one ahead."""

    contrast: Contrast
    unlike: dict[str, list[str]]  # the parts of the protocol in which they differ, with the value for each run
    unknown: list[str]  # and those in which they may
    holm_p: float | None = None  # None if they are not known to be measured alike, and so are not tested
    family: int = 1  # the number of pairs that holm_p is corrected for

    @property
    def significant(self) -> bool:
        return self.holm_p is not None and self.holm_p < LEVEL

    @property
    def summary(self) -> str:
        """Say which run is ahead, how sure that is, and what else could explain it."""
        pair = self.contrast
        relation = f"is above {pair.b} by" if pair.difference else f"and {pair.b} differ by"
        said = [f"{pair.a} {relation} {points(pair)} on {counted(pair.questions, 'shared question')}."]
        if self.holm_p is None:
            said.append("They are not known to be measured alike, so the gap is not tested and ranks neither.")
        else:
            corrected = f", corrected for {self.family:,} pairs" if self.family > 1 else ""
            size = "more than" if self.significant else "within what"
            said.append(f"That is {size} chance would give (p = {self.holm_p:.2g}{corrected}).")
        said.append(f"{pair.a} alone passed {counted(pair.only_a, 'question')}, and {pair.b} alone {pair.only_b:,}.")
        said += [WEIGHTED] * pair.weighted
        if values := [f"{part}: {a} for {pair.a}, and {b} for {pair.b}" for part, (a, b) in self.unlike.items()]:
            said.append(f"They differ in {'; and in '.join(values)}.")
        if self.unknown:
            said.append(f"One or both do not state: {', '.join(self.unknown)}.")
        return " ".join(said)


Pairs = Mapping[frozenset[str], RunPair]  # by the two labels


def key_of(a: RunFolder, b: RunFolder) -> frozenset[str]:
    return frozenset((a.label, b.label))


def compare_all(
    datasets: Sequence[Sequence[ProtocolGroup]], whole: Sequence[RunFolder], baseline: RunFolder | None
) -> Pairs:
    """Compare those runs that are `whole`, with Holm's correction within each protocol.

    A baseline is chosen before the results are seen, so its pairs are corrected only for each other.
    """
    arms = {run: arm for run in whole if (arm := arm_of(run)).rows}
    runs = {run.label: run for run in arms}
    members = [[run for group in groups for run in group.runs if run in arms] for groups in datasets]
    wanted = [pair for same in members for pair in combinations(same, 2)]
    # A file that names no dataset may hold the questions of any.
    unnamed = [run for run in arms if run.config.dataset.name == NOT_STATED]
    wanted += product([run for run in arms if run not in unnamed], unnamed)
    wanted += [(baseline, run) for run in arms if run is not baseline] if baseline and baseline in arms else []
    pairs = {}
    for key, contrast in _contrasts(arms, wanted).items():
        a, b = runs[contrast.a], runs[contrast.b]
        (unlike, unknown), values = other_differences(a, b), protocols([a, b])
        pairs[key] = RunPair(contrast, {part: values[part] for part in unlike}, unknown)
    for group in (group for groups in datasets for group in groups if group.rankable):
        family = [key for both in combinations(group.runs, 2) if (key := key_of(*both)) in pairs]
        for keys in (family, [key for key in family if baseline and baseline.label in key]):
            for key, p in zip(keys, holm([pairs[key].contrast.p for key in keys]), strict=True):
                pairs[key] = replace(pairs[key], holm_p=p, family=len(keys))
    return pairs


def _contrasts(
    arms: Mapping[RunFolder, Arm], wanted: Sequence[tuple[RunFolder, RunFolder]]
) -> dict[frozenset[str], Contrast]:
    """Compare pairs of runs. Runs that scored just the same questions are lined up once, which is much quicker."""
    alike = defaultdict(list)
    for arm in arms.values():
        alike[frozenset((row.answer.id, row.answer.question, row.answer.golds) for row in arm.rows)].append(arm)
    found: dict[frozenset[str], Contrast] = {}
    for same in (same for same in alike.values() if len(same) > 1):
        with suppress(NothingSharedError):
            found |= {frozenset((pair.a, pair.b)): pair for pair in rank(same).pairs}
    for a, b in wanted:
        if key_of(a, b) not in found:
            with suppress(NothingSharedError):
                found[key_of(a, b)] = rank([arms[a], arms[b]]).pairs[0]
    return found


def differences(datasets: Sequence[Sequence[ProtocolGroup]], pairs: Pairs, baseline: RunFolder | None) -> Section:
    """Return the section on paired differences. Its figure has a few pairs, and the page offers the rest."""
    chosen = {
        key: (reference.label, pairs[key])
        for reference, run in _chosen(datasets, baseline)
        if (key := key_of(reference, run)) in pairs
    }
    if not chosen:
        lead = "Choose two runs below." if pairs else "There are no two runs with the same scored questions to pair."
        return Section("differences", "Differences", lead)
    groups: dict[str, list[Row]] = {}
    runs, rows = {run.label: run for groups in datasets for group in groups for run in group.runs}, []
    for reference, pair in sorted(chosen.values(), key=lambda entry: entry[1].holm_p is None):
        gap = pair.contrast.against(reference)
        untested = ": another or an unknown protocol, so not tested" if pair.holm_p is None else ""
        groups.setdefault(f"Against {reference}{untested}", []).append(_row(pair, gap))
        rows.append(PairedRow([gap.a, gap.b], gap, (runs[gap.a], runs[gap.b]), pair.holm_p))

    tested = [pair for _, pair in chosen.values() if pair.holm_p is not None]
    caption = "Bars are 95% intervals, clustered by episode."
    if tested:
        whose = "the baseline's pairs" if baseline else "all the pairs"
        many = any(pair.family > 1 for pair in tested)
        corrected = f", with Holm's correction for {whose} under one protocol" if many else ""
        caption += f" A hollow circle cannot be told from zero at the {LEVEL:.0%} level{corrected}."
        caption += " The bars are not corrected, so one may miss zero although its circle is hollow." if many else ""
    if len(tested) < len(chosen):
        caption += " A square is not tested: the judge or the questions could explain its gap."
    note = "The difference is A minus B, in points. “Only” counts the questions that just one run passed."
    draw = partial(forest, groups, "Difference in score (points)", around_zero=True)
    table = paired_table("differences", "Paired differences.", ["Run A", "Run B"], _COLUMNS, rows, [note])
    return Section("differences", "Differences", _lead(tested), [Chart("differences", draw, caption, [table])])


def _lead(tested: Sequence[RunPair]) -> str:
    lead, clear = "Two runs are compared on the questions that both scored.", sum(pair.significant for pair in tested)
    if len(tested) == 1:
        lead += f" The tested difference is {'more than' if clear else 'within what'} chance would give."
    elif tested:
        lead += f" The difference is more than chance would give in {clear} of the {len(tested)} tested pairs shown."
    if mixed := sum(len(pair.unlike) > 1 for pair in tested):
        lead += f" In {counted(mixed, 'pair')} more than one setting differs, so no single one explains the gap."
    return lead


def _chosen(
    datasets: Sequence[Sequence[ProtocolGroup]], baseline: RunFolder | None
) -> Iterator[tuple[RunFolder, RunFolder]]:
    """Yield a reference and a run: every pair of a few runs, or else each run against the best."""
    runs = [run for groups in datasets for group in groups for run in group.runs]
    if baseline:
        yield from ((baseline, run) for run in runs)
        return
    for groups in datasets:
        for same in (group.runs for group in groups if group.rankable):
            yield from combinations(same, 2) if len(same) <= _MOST_FOR_ALL_PAIRS else product(same[:1], same[1:])
    for first, *_ in datasets:
        if first.runs[0].config.dataset.name != NOT_STATED or len(datasets) == 1:
            yield from product(first.runs[:1], runs)


def _row(pair: RunPair, gap: Contrast) -> Row:
    ends = (100 * gap.ci95.ends[0], 100 * gap.ci95.ends[1]) if gap.ci95.ends else None
    stated = signed(gap.difference) + (f"  ({signed_span(gap.ci95)})" if ends else "")
    mark: Mark = "untested" if pair.holm_p is None else "solid" if pair.significant else "hollow"
    return Row(gap.a, 100 * gap.difference, ends, stated, mark)
