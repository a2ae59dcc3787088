"""MASBench's memory results, recounted from its per-question files and set beside its published table."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memtrial.analysis.metrics import compute_metrics
from memtrial.config.study import MasbenchRow, MasbenchStudy
from memtrial.console import say
from memtrial.files import write_json, write_text
from memtrial.formats.imported import masbench
from memtrial.records import Answer, Score
from memtrial.render import markdown
from memtrial.render.competency_tables import columns
from memtrial.render.run_tables import with_interval
from memtrial.render.runtime_figure import write_runtime_figure
from memtrial.render.table import Table, percent
from memtrial.run_folder import ANSWERS, SCORES, RunFolder, rebuilding
from memtrial.stages.aggregate import aggregate
from memtrial.stages.tables import write_tables
from memtrial.subtasks import CATEGORY_CENTRIC, SPLITS

_FAMILIES = {"LangGraph_STM_LTM": "LangGraph, store and window", "Openai_SDK_Groq": "OpenAI Agents SDK"}
_ROUNDING = 0.0501  # the published table has one decimal


@dataclass
class _Recount:
    """One system: its figures, and what the notes say of it."""

    row: MasbenchRow
    metrics: dict[str, Any]
    with_older: dict[str, Any] | None
    seconds: dict[str, float]
    stated_split_local: dict[str, float]
    empty_answers: int
    empty_passed: int
    fc_sh_substring: float
    summary_scores: set[float | None]


def rebuild(study: MasbenchStudy, out: Path) -> list[str]:
    """Writes a run folder a system. Returns the names of the notes and figures beside them."""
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
    notes = "".join(f"- {markdown.escape(note)}\n" for note in _notes(systems))
    write_text(out / "notes.md", f"# What MASBench's files show\n\n{notes}")
    beside = write_tables({"against-published": _against_published(systems, study.source)}, out)
    return ["findings.json", "notes.md", *beside, *write_runtime_figure(runtimes, out)]


def _read(study: MasbenchStudy, files: dict[str, str]) -> list[masbench.Published]:
    """In the order of the splits. Of two files of one split, the later in `files` counts."""
    by_split = {result.split: result for result in (masbench.published(pin.locate()) for pin in study.pins(files))}
    return [by_split[split] for split in SPLITS if split in by_split]


def _pooled(results: Sequence[masbench.Published]) -> tuple[list[Answer], list[Score]]:
    return [a for result in results for a in result.answers], [s for result in results for s in result.scores]


def _recount(study: MasbenchStudy, name: str, out: Path) -> _Recount:
    say(f"Rebuilding {out}")
    row = study.runs[name]
    results = _read(study, row.files)
    answers, scores = _pooled(results)
    seconds = {result.split: result.seconds for result in results}
    dataset = {"name": "memoryagentbench", "aggregation": CATEGORY_CENTRIC, "episodes_per_subtask": 10}
    settings = {
        "dataset": dataset | {"missing_splits": [split for split in SPLITS if split not in seconds]},
        "system": {"name": name, "method": "query"},
        "judge": {"name": "MASBench's, as stored"},
        "files": row.files,
    }
    with rebuilding(out) as folder:
        folder.write_records(ANSWERS, answers)
        folder.write_records(SCORES, scores)
        folder.write_usage("published_runtime_seconds", seconds)
        aggregate(settings, folder)
    empty = [score.score for answer, score in zip(answers, scores, strict=True) if not (answer.answer or "").strip()]
    return _Recount(
        row,
        RunFolder(out).metrics,
        compute_metrics(*_pooled(_read(study, row.files | row.older)), settings) if row.older else None,
        seconds,
        stated_split_local={result.split: result.stated_overall for result in results},
        empty_answers=len(empty),
        empty_passed=sum(map(bool, empty)),
        fc_sh_substring=statistics.fmean(_holds_gold(answer) for answer in answers if answer.category == "FC-SH"),
        summary_scores={s.score for a, s in zip(answers, scores, strict=True) if a.category == "Summ."},
    )


def _holds_gold(answer: Answer) -> bool:
    def bare(text: str) -> str:
        return " ".join(re.sub(r"\b(a|an|the)\b", " ", re.sub(r"[^\w\s]", "", text.lower())).split())

    return any(bare(gold) in bare(answer.answer or "") for gold in answer.golds)


def _differences(metrics: dict[str, Any], published: Sequence[float]) -> list[str]:
    found = metrics["by_category"] | metrics["by_competency"] | {"Overall": metrics}
    return [
        f"{name} is published as {stated} and recounts to {100 * found[name]['score']:.1f}"
        for name, stated in zip([*columns(), "Overall"], published, strict=True)
        if name in found and abs(100 * found[name]["score"] - stated) > _ROUNDING
    ]


def _notes(systems: dict[str, _Recount]) -> Iterator[str]:
    differing = {name: found for name, s in systems.items() if (found := _differences(s.metrics, s.row.published))}
    yield (
        f"From the newest file of each system and split, {len(systems) - len(differing)} of the {len(systems)} "
        "published rows recompute exactly."
    )
    for name, differences in differing.items():
        system = systems[name]
        if missing := [split for split in SPLITS if split not in system.seconds]:
            yield (
                f"{name}: its {', '.join(missing)} file is not among the pinned ones, so the row is partial, and its "
                f"published Overall of {system.row.published[-1]} cannot be checked."
            )
        elif system.with_older and not _differences(system.with_older, system.row.published):
            yield f"{name}: {'; '.join(differences)}. The older {', '.join(system.row.older)} gives the published row."
        else:
            yield f"{name}: {'; '.join(differences)}."
    gaps = [
        abs(stated - system.metrics["split_local_by_split"][split]["score"])
        for system in systems.values()
        for split, stated in system.stated_split_local.items()
    ]
    yield (
        f"In {sum(gap > 1e-9 for gap in gaps)} of the {len(gaps)} files, the split-local figure in the header "
        f"differs from that of the rows, by at most {100 * max(gaps):.2f} points. The tables here use the rows."
    )
    zeros = [s for s in systems.values() if s.metrics["by_category"]["FC-SH"]["score"] < 0.01]
    shares = sorted(system.fc_sh_substring for system in zeros)
    yield (
        f"FC-SH is below 1% for {len(zeros)} systems, whose stored answers contain the gold {shares[0]:.1%} to "
        f"{shares[-1]:.1%} of the time. The cause is not known. The published scorer turns a failed call, or a "
        "verdict that it cannot parse, into a zero."
    )
    emptiest = max(system.empty_answers / system.metrics["questions"] for system in systems.values())
    empty, passed = (sum(getattr(s, count) for s in systems.values()) for count in ("empty_answers", "empty_passed"))
    yield (
        f"Up to {emptiest:.1%} of a system's stored answers are empty. Their verdicts stand as stored: "
        f"{empty - passed:,} of the {empty:,} were scored 0."
    )
    values = sorted({score or 0 for system in systems.values() for score in system.summary_scores})
    yield f"Each summary was compared as one fact, and its F1 is always {' or '.join(f'{v:g}' for v in values)}."
    yield "MCC questions were asked without the benchmark's instruction to reply with a label number."


def _against_published(systems: dict[str, _Recount], source: str) -> Table:
    rows = [
        [
            name,
            with_interval(system.metrics) if system.metrics["complete"] else "partial",
            f"{system.row.published[-1]:.1f}",
            f"{system.metrics['questions']:,}",
            f"{system.empty_answers:,}",
            percent(system.metrics["by_category"]["FC-SH"]["score"]),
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
