"""The report's section on why answers are wrong."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from memtrial.diagnosis.classes import CAUSES, Diagnosis
from memtrial.diagnosis.output import MEANINGS, counts_table
from memtrial.report.html import Chart, Section
from memtrial.report.plots import stacked_bars
from memtrial.report.ranking import heading_of
from memtrial.report.sections import row_of
from memtrial.results.comparability import ProtocolGroup
from memtrial.results.run_folder import RunFolder
from memtrial.tables import captions
from memtrial.tables.table import NOT_MEASURED, Table


def causes(dataset: str, groups: Sequence[ProtocolGroup], diagnoses: Mapping[RunFolder, Diagnosis]) -> Section | None:
    """Return the section for the runs of one dataset, or None if no wrong answer has a known class."""
    headings = {run: heading_of(dataset, group, groups) if groups[1:] else "" for group in groups for run in group.runs}
    scored = [diagnoses[run] for run in headings if run in diagnoses and diagnoses[run].arm.rows]
    if all(cause == "unknown" for found in scored for cause in found.classes.values()):
        return None
    runs = [found.arm.runs[0] for found in scored]
    present = [cause for cause in CAUSES if any(cause in found.classes.values() for found in scored)]
    shares = {
        captions.label_of(run) + (" (estimated)" if found.traces.estimated else ""): found.breakdown().shares
        for run, found in zip(runs, scored, strict=True)
    }
    rows = [
        [
            label,
            *(
                row_of("", each[cause]).stated if cause in each.keys() - found.unmeasured else NOT_MEASURED
                for cause in present
            ),
        ]
        for (label, each), found in zip(shares.items(), scored, strict=True)
    ]
    intervals = Table(
        "classes",
        "Wrong answers by class, in percent of the questions, with 95% intervals.",
        ["Run", *present],
        rows,
    )
    caption = " ".join(f"{cause}: {MEANINGS[cause]}." for cause in present)
    if any("not_retrieved" in found.classes.values() and not found.traces.has_memories for found in scored):
        caption += " For a system with no memories(), not_retrieved includes what was never stored."
    if any(found.traces.estimated for found in scored):
        caption += " Classes are estimated where memories with no sources were matched to turns by their words."
    if any(found.arm.weights(found.arm.rows) for found in scored):
        caption += " The questions are weighted as in the score."
    caption = " ".join([caption, *dict.fromkeys(sentence for found in scored for sentence in found.lacking)])
    caption += " Runs are grouped as in the ranking: each judge fails other answers." if groups[1:] else ""
    bars: dict[str, dict[str, list[float]]] = defaultdict(dict)
    for run, (label, each) in zip(runs, shares.items(), strict=True):
        bars[headings[run]][label] = [100 * each[cause].value if cause in each else 0 for cause in CAUSES]
    draw = partial(stacked_bars, bars, CAUSES, "Wrong answers (% of the questions)")
    lead = "Why the wrong answers are wrong. Each is in the first class that fits, found with no model call."
    return Section(
        "diagnosis", "Diagnosis", lead, [Chart("diagnosis", draw, caption, [counts_table(scored), intervals])]
    )
