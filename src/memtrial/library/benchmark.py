"""An agent that a program has made, taken through MemoryAgentBench."""

import json
import re
import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from memtrial.config.compose import Composer
from memtrial.config.overrides import from_arguments
from memtrial.errors import UsageError
from memtrial.formats import masbench
from memtrial.io.console import say, warn
from memtrial.io.files import read_text, sha256_of_text, write_json, write_text
from memtrial.io.paths import cache_folder, load_environment
from memtrial.llm.money import Budget, bill
from memtrial.outside.live import LiveObject
from memtrial.parts import build_options
from memtrial.pipeline.execute import execute
from memtrial.pipeline.preflight import announce, preflight
from memtrial.protocols.memoryagentbench import SPLITS
from memtrial.results.run_folder import RunFolder
from memtrial.tables import scores, terminal
from memtrial.tables.captions import shortfall

RESULTS = Path("results/memory")


class MemoryAgentBench:
    """One split of MemoryAgentBench, under MASBench's protocol with the default model as its judge.

    `overrides` are as for `memtrial run`, such as ["dataset.questions_per_episode=5", "budget=1"].
    """

    def __init__(self, split: str = "Accurate_Retrieval", *, overrides: Sequence[str] = ()) -> None:
        if split not in SPLITS:
            raise UsageError(f"There is no split {split!r}. Choose from: {', '.join(SPLITS)}.")
        self.split = split
        self._overrides = list(overrides)

    def evaluate_agent(
        self, agent: object, system_name: str = "unknown_system", verbose: bool = False
    ) -> dict[str, Any]:
        """Write MASBench's result file and a run folder, and return the split-local scores with their paths.

        After an incomplete call, the next with the same name, class and attributes resumes.
        """
        load_environment()
        typed = from_arguments(self._overrides, sweep=False)
        limits = [override for override in typed if override.startswith("system.")]
        own = [override for override in typed if override not in limits]
        run = Composer().run(["dataset=memoryagentbench", "judge=masbench", f"dataset.split={self.split}", *own])
        options = dict(override.removeprefix("system.").split("=", 1) for override in limits)
        system = build_options(LiveObject, {**options, "name": system_name, "agent": agent}, "system")
        attempt = _Attempt(system, self.split)
        run = run.model_copy(update={"system": system.model_copy(update={"attempt": attempt.token})})
        stem = _unused_stem(f"{system_name}_{self.split}")
        out = Path(run.out).expanduser() if run.out else stem
        preflight([run], [out])
        if verbose:
            announce(run, out)
        if attempt.resumed:
            say(f"Resuming the unfinished run of {system_name}. To start afresh, use another name.")
        attempt.note()
        try:
            usages = execute(run, out, Budget(run.budget))
        finally:
            attempt.note()
        folder, file = RunFolder(out, system_name), stem.with_name(f"{stem.name}.json")
        write_json(file, document := masbench.document(folder))
        if document["complete"]:
            attempt.file.unlink(missing_ok=True)
        else:
            warn(f"{shortfall(folder)} The same call retries them.")
        if verbose:
            terminal.show(scores.overall([folder], scores.BRIEF))
            say(bill(usages))
        summary = {key: document[key] for key in ("system", "category_avg", "overall", "total_runtime_sec", "complete")}
        return {**summary, "path": str(file), "run_folder": str(out)}


class _Attempt:
    """Marks an unfinished evaluation, for the agent as it was handed in and as it was left."""

    def __init__(self, system: LiveObject, split: str) -> None:
        self._system = system
        self.file = cache_folder() / "unfinished" / sha256_of_text(json.dumps([system.record(), split]))
        token, *states = read_text(self.file).split("\n") if self.file.is_file() else [""]
        self.resumed = system.visible_settings() in states
        self.token, self._states = (token, states) if self.resumed else (uuid.uuid4().hex, [])

    def note(self) -> None:
        self._states.append(self._system.visible_settings())
        write_text(self.file, "\n".join([self.token, *self._states]))


def _unused_stem(name: str) -> Path:
    """Named to the second, as MASBench's files are, and never over an earlier result."""
    safe, now = re.sub(r"[^\w.+-]+", "_", name).lstrip("."), time.time()
    while Path(f"{(stem := RESULTS / f'{safe}_{_stamp(now)}')}.json").exists() or stem.exists():
        now += 1
    return stem


def _stamp(moment: float) -> str:
    return time.strftime("%Y%m%d_%H%M%S", time.localtime(moment))
