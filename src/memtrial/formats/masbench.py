"""Writes MASBench's result file, results/memory/SYSTEM_SPLIT_TIME.json: one system on one split."""

from collections.abc import Collection
from itertools import chain
from pathlib import Path
from typing import Any

from memtrial.analysis.metrics import question_frame
from memtrial.errors import UsageError
from memtrial.io.files import write_json
from memtrial.protocols.memoryagentbench import SPLITS, SUBTASKS, centric_metrics
from memtrial.records import OK
from memtrial.results.run_folder import RunFolder


def export(run: RunFolder, file: Path) -> None:
    run.require_finished("to export")
    write_json(file, document(run))


def document(run: RunFolder) -> dict[str, Any]:
    """Return the file's contents. A failed question has a null score and a status, and is in no average."""
    splits = metrics.split_local_by_split if (metrics := centric_metrics(run.metrics)) else {}
    if len(splits) != 1:
        raise UsageError(f"This format holds one split of MemoryAgentBench, and {run.path} is not a run of one.")
    (split,), system, usage = splits, run.config.system.name, run.usage
    times = {episode: each.values() for episode, each in usage.get("system", {}).get("episodes", {}).items()}
    frame = question_frame(run.answers, run.scores)
    results = [
        {
            "system": system,
            "split": split,
            "session_id": answer.episode.rpartition("_")[2],
            "category": SUBTASKS[answer.category].competency,
            "subtask": answer.category,
            "question": answer.question,
            "system_answer": [] if answer.answer is None else [answer.answer],
            "gold_answer": answer.grading.get("gold_ids", answer.golds),
            "score": score if status == OK else None,
            "session_time_sec": _total(times[answer.episode]) if answer.episode in times else None,
            **({} if status == OK else {"status": status}),
        }
        for answer, status, score in zip(run.answers, frame["status"], frame["score"].tolist(), strict=True)
    ]
    seconds = [usage.get(stage, {}).get("seconds", 0) for stage in ("answer", "judge")]
    return {
        "system": system,
        "split": split,
        "category_avg": {SPLITS[split]: splits[split].score},
        "overall": splits[split].score,
        "total_runtime_sec": _total([*seconds, *chain(*times.values())]) if usage else None,
        "max_sessions_per_subtask": run.config.dataset.settings.get("episodes_per_subtask"),
        "results": results,
        "complete": run.metrics.complete,
    }


def _total(seconds: Collection[float | None]) -> float | None:
    """Add up times. Work whose calls were replayed has none, and then the whole is not known."""
    return None if None in seconds else round(sum(filter(None, seconds)), 2)
