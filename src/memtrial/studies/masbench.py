"""The study of MASBench's memory results, recounted from its per-question files and set beside its published table."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from memtrial.analysis.metrics import compute_metrics
from memtrial.analysis.scored import scored_rows
from memtrial.importing import Reader
from memtrial.importing.base import ResultFile
from memtrial.importing.joining import JoinedRows, join, rows_of
from memtrial.importing.recount import write_run
from memtrial.io.console import say
from memtrial.io.files import write_json, write_text
from memtrial.protocols.memoryagentbench import CATEGORY_CENTRIC, SPLITS, CentricMetrics, MemoryAgentBenchRules
from memtrial.records import Answer
from memtrial.report.figures import write_figure
from memtrial.results.claims import Claim
from memtrial.results.metrics import Estimate, Metrics
from memtrial.results.published import MasbenchStudy
from memtrial.results.run_folder import RunFolder, rebuilding
from memtrial.tables import markdown
from memtrial.tables.build import write_tables
from memtrial.tables.memoryagentbench import columns
from memtrial.tables.scores import with_interval
from memtrial.tables.table import PARTIAL, Table, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FAMILIES = {"LangGraph_STM_LTM": "LangGraph, store and window", "Openai_SDK_Groq": "OpenAI Agents SDK"}
_ROUNDING = 0.0501  # the published table has one decimal
Runtimes = Mapping[str, Mapping[int, Mapping[str, float]]]  # family, window in tokens, split: seconds
# Okabe and Ito's colours, each with a marker of its own.
_STYLES = (("#0072B2", "o"), ("#E69F00", "s"), ("#009E73", "^"), ("#CC79A7", "D"))


@dataclass
class SystemRecount:
    """One system: its figures, and what the notes say of it."""

    published: Claim
    older_files: Sequence[str]
    metrics: CentricMetrics
    with_older: CentricMetrics | None
    seconds: dict[str, float]
    stated_split_local: dict[str, float]
    empty_answers: int
    empty_passed: int
    fc_sh_substring: float
    summary_scores: set[float]


def rebuild(study: MasbenchStudy, out: Path) -> list[str]:
    """Write one run folder per system. Returns the names of the notes and figures beside them."""
    for row in study.runs.values():
        for pin in study.pins(row.files | row.older):
            pin.locate()
    systems = {name: _recount(study, name, out / name) for name in study.runs}
    runtimes: dict[str, dict[int, dict[str, float]]] = defaultdict(dict)
    for name, system in systems.items():
        family, _, window = name.partition("_CTX")
        if window:
            runtimes[_FAMILIES[family]][int(window)] = system.seconds
    findings = {
        name: {
            key: getattr(system, key) for key in ("stated_split_local", "empty_answers", "fc_sh_substring", "seconds")
        }
        for name, system in systems.items()
    }
    write_json(out / "findings.json", findings)
    heading, notes = "What MASBench's files show", list(_notes(systems))
    write_json(out / "notes.json", {"heading": heading, "notes": notes})  # for the report
    write_text(out / "notes.md", f"# {heading}\n\n" + "".join(f"- {markdown.escape(note)}\n" for note in notes))
    beside = write_tables({"against-published": _against_published(systems, study.source)}, out)
    return [
        "findings.json",
        "notes.json",
        "notes.md",
        *beside,
        *write_figure(partial(_draw_runtimes, runtimes), "runtime", out),
    ]


def _read(study: MasbenchStudy, files: dict[str, str]) -> dict[str, ResultFile]:
    """Read result files, by split and in the order of the splits. Of two files of one split, the later counts."""
    by_split = {file.header["split"]: file for pin in study.pins(files) for file in Reader().read(pin.locate())}
    return {split: by_split[split] for split in SPLITS if split in by_split}


def _joined(files: dict[str, ResultFile]) -> JoinedRows:
    return join(rows_of(list(files.values())), None, MemoryAgentBenchRules())


def _centric(metrics: Metrics) -> CentricMetrics:
    return CentricMetrics.model_validate(metrics.as_written())


def _recount(study: MasbenchStudy, name: str, out: Path) -> SystemRecount:
    say(f"Rebuilding {out}")
    row = study.runs[name]
    files = _read(study, row.files)
    joined = _joined(files)
    seconds = {split: float(file.header["total_runtime_sec"]) for split, file in files.items()}
    dataset = {"name": "memoryagentbench", "aggregation": CATEGORY_CENTRIC, "episodes_per_subtask": 10}
    settings = {
        "dataset": dataset | {"missing_splits": [split for split in SPLITS if split not in files]},
        "system": {"name": name, "method": "query"},
        "judge": {"name": "MASBench's, as stored"},
        "files": row.files,
    }
    with rebuilding(out, keep_earlier=False) as folder:
        folder.write_usage("published_runtime_seconds", seconds)
        write_run(joined, settings, folder)
    run, with_older = RunFolder(out), None
    if row.older:
        older = _joined(_read(study, row.files | row.older))
        with_older = _centric(compute_metrics(older.answers, older.scores, run.config))
    *by_column, overall = row.published
    rows = scored_rows(joined.answers, joined.scores)
    empty = [row.score for row in rows if not (row.answer.answer or "").strip()]
    return SystemRecount(
        Claim(
            source=study.source, percent=Decimal(str(overall)), by_category=dict(zip(columns(), by_column, strict=True))
        ),
        list(row.older),
        _centric(run.metrics),
        with_older,
        seconds,
        stated_split_local={split: float(file.header["overall"]) for split, file in files.items()},
        empty_answers=len(empty),
        empty_passed=sum(map(bool, empty)),
        fc_sh_substring=statistics.fmean(_holds_gold(row.answer) for row in rows if row.answer.category == "FC-SH"),
        summary_scores={row.score for row in rows if row.answer.category == "Summ."},
    )


def _holds_gold(answer: Answer) -> bool:
    def bare(text: str) -> str:
        return " ".join(re.sub(r"\b(a|an|the)\b", " ", re.sub(r"[^\w\s]", "", text.lower())).split())

    return any(bare(gold) in bare(answer.answer or "") for gold in answer.golds)


def _differences(metrics: CentricMetrics, published: Claim) -> list[str]:
    found: dict[str, Estimate] = {**metrics.by_category, **metrics.by_competency, "Overall": metrics}
    return [
        f"{name} is published as {stated} and recounts to {100 * found[name].value:.1f}"
        for name, stated in (published.by_category | {"Overall": float(published.percent)}).items()
        if name in found and abs(100 * found[name].value - stated) > _ROUNDING
    ]


def _notes(systems: dict[str, SystemRecount]) -> Iterator[str]:
    differing = {name: found for name, s in systems.items() if (found := _differences(s.metrics, s.published))}
    yield (
        f"From the newest file of each system and split, {len(systems) - len(differing)} of the {len(systems)} "
        "published rows recompute exactly."
    )
    for name, differences in differing.items():
        system = systems[name]
        if missing := [split for split in SPLITS if split not in system.seconds]:
            yield (
                f"{name}: its {', '.join(missing)} file is not among the pinned ones, so the row is partial, and its "
                f"published Overall of {system.published.percent} cannot be checked."
            )
        elif system.with_older and not _differences(system.with_older, system.published):
            older = ", ".join(system.older_files)
            yield f"{name}: {'; '.join(differences)}. The older {older} gives the published row."
        else:
            yield f"{name}: {'; '.join(differences)}."
    gaps = [
        abs(stated - system.metrics.split_local_by_split[split].value)
        for system in systems.values()
        for split, stated in system.stated_split_local.items()
    ]
    yield (
        f"In {sum(gap > 1e-9 for gap in gaps)} of the {len(gaps)} files, the split-local figure in the header "
        f"differs from that of the rows, by at most {100 * max(gaps):.2f} points. The tables here use the rows."
    )
    zeros = [s for s in systems.values() if s.metrics.by_category["FC-SH"].value < 0.01]
    shares = sorted(system.fc_sh_substring for system in zeros)
    yield (
        f"FC-SH is below 1% for {len(zeros)} systems, whose stored answers contain the gold {shares[0]:.1%} to "
        f"{shares[-1]:.1%} of the time. The cause is not known. The published scorer turns a failed call, or a "
        "verdict that it cannot parse, into a zero."
    )
    emptiest = max(system.empty_answers / system.metrics.questions for system in systems.values())
    empty, passed = (sum(getattr(s, count) for s in systems.values()) for count in ("empty_answers", "empty_passed"))
    yield (
        f"Up to {emptiest:.1%} of a system's stored answers are empty. Their verdicts stand as stored: "
        f"{empty - passed:,} of the {empty:,} were scored 0."
    )
    values = sorted({score for system in systems.values() for score in system.summary_scores})
    yield f"Each summary was compared as one fact, and its F1 is always {' or '.join(f'{v:g}' for v in values)}."
    yield "MCC questions were asked without the benchmark's instruction to reply with a label number."


def _against_published(systems: dict[str, SystemRecount], source: str) -> Table:
    rows = [
        [
            name,
            with_interval(system.metrics) if system.metrics.complete else PARTIAL,
            f"{system.published.percent:.1f}",
            f"{system.metrics.questions:,}",
            f"{system.empty_answers:,}",
            percent(system.metrics.by_category["FC-SH"].score),
            percent(system.fc_sh_substring),
        ]
        for name, system in systems.items()
    ]
    return Table(
        "against-published",
        "Category-centric Overall in percent, recounted and as claimed. Judge: MASBench's, as stored.",
        ["System", "Recounted", "Claimed", "n", "Empty answers", "FC-SH verdicts", "FC-SH answers with the gold"],
        rows,
        [f"Source of the claims: {source}.", "Intervals are 95%, clustered by document. FC-SH has 400 questions."],
    )


def _draw_runtimes(runtimes: Runtimes, width: int) -> "Figure":
    """Draw total runtime against context window, with one panel per family of systems and one line per split."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width / 72, 3))
    figure.subplots_adjust(left=0.1, right=0.98, bottom=0.27, top=0.9, wspace=0.06)
    panels = figure.subplots(1, len(runtimes), sharey=True, squeeze=False)[0]
    for panel, (family, by_window) in zip(panels, runtimes.items(), strict=True):
        for split, (colour, marker) in zip(SPLITS, _STYLES, strict=True):
            points = sorted((window, found[split]) for window, found in by_window.items() if split in found)
            panel.plot(*zip(*points, strict=True), color=colour, marker=marker, ms=4, label=split.replace("_", " "))
        panel.set_xscale("log", base=2)
        panel.set_xticks(sorted(by_window), [str(window) for window in sorted(by_window)], fontsize=7)
        panel.set(title=family, xlabel="Context window (tokens)")
        panel.grid()
    panels[0].set(ylabel="Total runtime (s)", ylim=(0, None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="lower center", ncols=4, frameon=False, fontsize=8)
    return figure
