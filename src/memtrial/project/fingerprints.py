"""Makes DVC run an entry again when something changes that dvc.yaml cannot list, such as a user's code.

The stage `data` runs every time. It writes the part of each fingerprint that can be committed under data/, which the
other stages depend on. Where the part that stays on this machine has changed, it alters an output of the stage.
"""

import json
import uuid
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from memtrial.config.run import Run
from memtrial.errors import UsageError
from memtrial.io.files import read_yaml, replacing, sha256_of_text, write_json, write_text, yaml_text
from memtrial.io.own_code import OwnCode
from memtrial.io.paths import BUNDLED_CONF, STUDY_CONF
from memtrial.llm.endpoint import Endpoint
from memtrial.outside.fingerprint import NOTES, content, of_machine, of_study
from memtrial.pipeline.attempts import SHARED
from memtrial.pipeline.jobs import ReplyFiles
from memtrial.project.files import DATA, PIPELINE, RUNS, STARTER, SWEEPS
from memtrial.project.params import Kind, Params
from memtrial.prompts import templates
from memtrial.systems.base import Reuse

Stage = Literal["answer", "judge", "sweep"]
LOCAL = Path(".dvc/tmp/memtrial")  # which git ignores in every study
_DUE = ".due"
_CHANGES = "changes elsewhere"


class Fingerprints:
    """Those of one entry of params.yaml: a run, or the jobs of a sweep."""

    def __init__(self, kind: Kind, name: str, runs: Sequence[Run]) -> None:
        self.name, self._runs, self._file = name, runs, LOCAL / f"{kind}-{name}.json"
        self.stages: tuple[Stage, ...] = ("answer", "judge") if kind == "run" else ("sweep",)
        self._parts: dict[Stage, tuple[str, str] | None] = {}
        self._loaded: dict[Stage, dict[str, str]] = {}

    def committed(self, stage: Stage) -> str | None:
        """Return the part that a clone has too. None where the stage runs none of the user's code."""
        return parts[0] if (parts := self._both(stage)) else None

    def whole(self, stage: Stage) -> str:
        return " ".join(self._both(stage) or ())

    def changed_here(self, stage: Stage) -> bool:
        """Tell whether this machine's part differs from when the stage last ran. A new clone accepts what it pulls."""
        return (parts := self._both(stage)) is not None and self.local.get(stage, parts[1]) != parts[1]

    def model_swapped(self, stage: Stage) -> bool:
        """Tell whether a local server has loaded another model since the stage last ran."""
        earlier = self.local.get(f"{stage} models", {})
        return any(earlier.get(name, loaded) != loaded for name, loaded in self._loaded_models(stage).items())

    def note_done(self, stage: Stage) -> None:
        models = self.local.get(f"{stage} models", {}) | self._loaded_models(stage)
        self.remember(**{stage: parts[1] if (parts := self._both(stage)) else None, f"{stage} models": models or None})

    @property
    def always_runs(self) -> bool:
        return any(run.always_runs for run in self._runs)

    def in_attempts(self, stage: Stage, *, even_if_ended: bool = False) -> list[Run]:
        """Return the entry's runs, each told which stored outputs of its system it may take.

        `even_if_ended` is for a run that is built ahead of its own stage, or after it, in the same `dvc repro`.
        """
        secrets = [run.system.secret_values for run in self._runs]

        def reuse(run: Run) -> Reuse:
            fingerprint = self.committed(stage) or ""
            if run.always_runs:
                attempt = f"{self._attempt(stage, even_if_ended)} {secrets.index(run.system.secret_values)}"
                return Reuse(attempt=attempt, fingerprint=fingerprint, why=SHARED)
            private = self.name if run.system.secret_values else None
            return Reuse(
                attempt=sha256_of_text(json.dumps([str(Path.cwd()), self.whole(stage), private])),
                fingerprint=fingerprint,
                carried=not self.changed_here(stage),
                why="Its fingerprint has not changed; `fresh: true` runs it again.",
            )

        return [run if run.reuses_outputs else run.reusing(reuse(run)) for run in self._runs]

    def _attempt(self, stage: Stage, even_if_ended: bool) -> str:
        """Return the attempt of a system that always runs: the one that was interrupted, or else a new one."""
        earlier = self.local.get("attempt") or {}
        if earlier.get("fingerprint") != self.whole(stage) or (earlier["ended"] and not even_if_ended):
            self.remember(attempt={"id": uuid.uuid4().hex, "fingerprint": self.whole(stage), "ended": False})
        return str(self.local["attempt"]["id"])

    def end_attempt(self) -> None:
        if earlier := self.local.get("attempt"):
            self.remember(attempt=earlier | {"ended": True})

    @cached_property
    def local(self) -> dict[str, Any]:
        """What this machine remembers of the entry."""
        return dict(json.loads(self._file.read_bytes())) if self._file.is_file() else {}

    def remember(self, **values: Any) -> None:
        if any(self.local.get(name) != value for name, value in values.items()):
            self.local.update(values)
            self.local = {name: value for name, value in self.local.items() if value is not None}
            write_json(self._file, self.local)

    def note(self) -> str | None:
        """Return its line of data/fingerprints.yaml, which also covers data and prompts outside data/ and conf/."""
        files = sorted({Path(file) for run in self._runs for file in _unwatched_files(run)})
        parts = [*filter(None, map(self.committed, self.stages)), *map(content, files)]
        return sha256_of_text(json.dumps(parts))[:16] if parts else None

    def make_due(self) -> bool:
        """Have DVC run the stages that it would skip, and return whether there are any."""
        if (self.local.get("attempt") or {}).get("ended"):
            self.remember(attempt=None)
        due = [
            stage
            for stage in self.stages
            if self.changed_here(stage) or self.model_swapped(stage) or (stage != "judge" and self.always_runs)
        ]
        for stage in self.stages:
            if stage in due:
                _alter_output(self.name, stage)
            else:
                self.note_done(stage)
        return bool(due)

    def _loaded_models(self, stage: Stage) -> dict[str, str]:
        """Return what the stage's local servers had loaded when first asked. One that is off is left out."""
        if stage not in self._loaded:
            named = {f"{e.provider.base_url} {e.model}": e for run in self._runs for e in _endpoints(run, stage) if e}
            self._loaded[stage] = {name: loaded for name, e in named.items() if (loaded := e.loaded_model)}
        return self._loaded[stage]

    def _both(self, stage: Stage) -> tuple[str, str] | None:
        if stage not in self._parts:
            codes = [code for run in self._runs for code in own_code(run, stage)]
            self._parts[stage] = (of_study(codes), of_machine(codes)) if codes else None
        return self._parts[stage]


def notice_changes(params: Params) -> None:
    """Bring the notes up to date, and make due the stages for which that is not enough."""
    entries, elsewhere = dict[str, Fingerprints](), False
    kinds: dict[Kind, dict[str, Any]] = {"run": params.runs, "sweep": params.sweeps}
    sources = {source for kind, names in kinds.items() for name in names for source in params.sources(kind, name)}
    for kind, name in ((kind, name) for kind, names in kinds.items() for name in names):
        with suppress(UsageError):  # the entry's line goes, so its own stage runs, and says what is wrong
            runs = [params.run(name)] if kind == "run" else [job.run for job in params.jobs(name)]
            entry = entries[f"{kind} {name}"] = Fingerprints(kind, name, runs)
            # `compose` reads a user's dataset, and builds the runs that others judge again.
            elsewhere |= entry.make_due() and kind == "run" and bool(name in sources or runs[0].dataset.own_code)
    write_notes(entries, more_changes=elsewhere)


def write_notes(entries: dict[str, Fingerprints], *, more_changes: bool = False) -> None:
    notes: dict[str, Any] = {key: note for key, entry in sorted(entries.items()) if (note := entry.note())}
    if notes or any(entry.always_runs for entry in entries.values()):
        _require_a_stage_that_always_runs()
    earlier = (read_yaml(NOTES) if NOTES.is_file() else None) or {}
    if changes := earlier.get(_CHANGES, 0) + more_changes:
        notes[_CHANGES] = changes
    if not notes:
        NOTES.unlink(missing_ok=True)
    elif notes != earlier:
        write_text(NOTES, yaml_text(notes))


def clear_due(sweep: str) -> None:
    (SWEEPS / sweep / "runs" / _DUE).unlink(missing_ok=True)


def _alter_output(name: str, stage: Stage) -> None:
    """Change an output in a way that loses nothing. DVC then runs its stage, which writes it anew."""
    if stage == "sweep":
        write_text(SWEEPS / name / "runs" / _DUE, "")
    elif (file := getattr(ReplyFiles.inside(RUNS / name), stage)).is_file():
        with replacing(file) as altered:
            altered.write(file.read_bytes() + b"\n")


def _require_a_stage_that_always_runs() -> None:
    if not PIPELINE.is_file() or read_yaml(PIPELINE)["stages"].get("data", {}).get("always_changed"):
        return
    line = next(line for line in (STARTER / "dvc.yaml.in").read_text("utf-8").splitlines() if "always_changed" in line)
    raise UsageError(
        f"This {PIPELINE} cannot notice a change to your code, to a service, or to a file outside data/ and conf/. "
        f"Add this line to its stage `data`, under `cmd`, and run `dvc repro` again:\n\n{line}\n"
    )


def own_code(run: Run, stage: Stage) -> list[OwnCode]:
    answering, judging = (run.dataset, run.system, run.model), (run.judge, *run.extra_metrics)
    parts = {"answer": answering, "judge": judging, "sweep": (*answering, *judging)}[stage]
    return [code for part in parts if (code := part.own_code)]


def _endpoints(run: Run, stage: Stage) -> list[Endpoint | None]:
    answering, judging = [run.answer_endpoint, *run.system_endpoints], [run.judge_endpoint]
    return {"answer": answering, "judge": judging, "sweep": answering + judging}[stage]


def _unwatched_files(run: Run) -> list[Path]:
    prompts = (template.path for template in (run.prompt, *templates(run.judge).values()) if template.file)
    watched = [folder.resolve() for folder in (DATA, STUDY_CONF, BUNDLED_CONF, RUNS)]
    files = (*(run.dataset.files if run.dataset.path else ()), *prompts)
    return [file for file in files if not any(map(file.resolve().is_relative_to, watched))]
