"""answers.jsonl and scores.jsonl in; config.yaml, metrics.json, eval_results.json and SHA256SUMS out."""

from typing import Any

from memtrial.analysis import eval_results
from memtrial.analysis.metrics import compute_metrics
from memtrial.analysis.system_tokens import ingest_messages, system_tokens
from memtrial.results.config import RunConfig
from memtrial.results.metrics import RaceResult
from memtrial.results.run_folder import EVAL_RESULTS, RunFolder


def aggregate(settings: dict[str, Any], folder: RunFolder, race: RaceResult | None = None) -> None:
    folder.write_config(settings)
    metrics = compute_metrics(folder.answers, folder.scores, RunConfig.model_validate(settings))
    if tokens := system_tokens(folder):
        metrics = metrics.model_copy(update={"system_tokens": tokens, "ingest_messages": ingest_messages(folder)})
    folder.write_metrics(metrics.model_copy(update={"race": race}) if race else metrics)
    if eval_results.why_not(folder):
        (folder.path / EVAL_RESULTS).unlink(missing_ok=True)
    else:
        eval_results.export(folder, folder.path / EVAL_RESULTS)
    folder.seal()
