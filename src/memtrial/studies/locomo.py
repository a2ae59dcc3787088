"""The studies on LoCoMo, whose runs are recounted from published files or made with no LLM."""

from pathlib import Path

from memtrial.config.compose import Composer
from memtrial.config.overrides import from_mapping
from memtrial.config.run import Run
from memtrial.importing import Reader
from memtrial.importing.joining import join, rows_of
from memtrial.importing.recount import write_run
from memtrial.io.console import say
from memtrial.io.files import replacing
from memtrial.llm.messages import Outcome
from memtrial.llm.money import Budget
from memtrial.llm.store import ReplyStore
from memtrial.pins import Pin
from memtrial.pipeline.contexts import questions_in_context
from memtrial.pipeline.execute import execute
from memtrial.protocols.locomo import AuditedKey, LocomoRules
from memtrial.records import OK
from memtrial.results.published import LocomoStudy
from memtrial.results.run_folder import CONTEXTS, rebuilding


def rebuild(name: str, study: LocomoStudy, out: Path) -> None:
    """Write one run folder per run of the study. Every input is checked before the first is written."""
    composer = Composer(overlay=False)
    runs = {label: composer.run(from_mapping(entry.config)) for label, entry in study.runs.items()}
    for label, entry in study.runs.items():
        runs[label].check()
        if entry.published:
            entry.published.locate()
    if study.with_diagnosis:
        AuditedKey().pin.locate()
    for label, entry in study.runs.items():
        say(f"Rebuilding {out / label}")
        if entry.published:
            _recount(runs[label], entry.published, {"study": name, "run": label}, out / label)
        else:
            with rebuilding(out / label, keep_earlier=False) as folder:
                execute(runs[label], folder.path, Budget(0))


def _recount(run: Run, pin: Pin, origin: dict[str, str], out: Path) -> None:
    """Write a run with the questions, golds and contexts of the dataset, and the answers and verdicts of the file."""
    (file,), own = Reader().read(pin.locate()), run.answer_settings()
    stated = file.header["metadata"]
    # With these settings, the run's eval_results.json is the published file again.
    settings = {
        "dataset": own["dataset"],
        "system": own["system"],
        "model": file.settings["model"],
        "prompt": file.settings["prompt"] | {"key": f"online_api.default.{stated['answer_prompt']}"},
        "provider": {"base_url": stated["base_url"]},
        "judge": {"name": "locomo", **file.settings["judge"], "repeats": file.repeats},
        "stated_tokens": {name: stated[f"total_{name}"] for name in ("prompt_tokens", "completion_tokens")},
        "published": {**origin, "sha256": pin.sha256},
    }
    with rebuilding(out, keep_earlier=False) as folder:
        with replacing(folder.path / CONTEXTS) as contexts:
            system = run.system.start(run.setup(Budget(0), ReplyStore()))
            in_context = questions_in_context(run, system, run.episodes(), contexts)
            questions = [asked.answered(Outcome(OK, "")) for asked in in_context]
        folder.write_usage("recount", {"calls": 0})
        write_run(join(rows_of([file]), questions, LocomoRules()), settings, folder)
