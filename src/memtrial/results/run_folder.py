"""A run folder: its files, and how to read and replace them. docs/reference/formats.md describes it."""

import json
import os
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from memtrial.errors import UsageError, describe
from memtrial.io.console import say, warn
from memtrial.io.files import (
    copy_all_or_none,
    read_text,
    read_yaml,
    scratch_folder,
    sha256_of,
    write_json,
    write_json_lines,
    write_text,
    yaml_text,
)
from memtrial.io.secret_options import public_settings
from memtrial.io.sums import SUMS, read_sums, write_sums
from memtrial.records import Answer, Score, as_line
from memtrial.results.config import RunConfig
from memtrial.results.metrics import Metrics

FORMAT = 1
CONFIG, ANSWERS, CONTEXTS, SCORES = "config.yaml", "answers.jsonl", "contexts.jsonl", "scores.jsonl"
METRICS, EVAL_RESULTS, USAGE = "metrics.json", "eval_results.json", "usage.json"
TRACE, REPLIES = "trace.jsonl.gz", ("answer-replies.jsonl", "judge-replies.jsonl")  # the replies are for DVC
PER_QUESTION = (ANSWERS, CONTEXTS, SCORES, EVAL_RESULTS)
# In the order of writing: the config marks the folder as ours, and the sums vouch for the rest.
_FILES = (CONFIG, *PER_QUESTION, METRICS, USAGE, TRACE, SUMS)
REPLACED = ".replaced"  # the folder of runs that were set aside, where no search for runs looks
_MARK = "memtrial_format"

Record = TypeVar("Record", Answer, Score)
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


class RunFolder:
    """The files of one run. Each is read when first needed, since a fresh clone holds only the small ones."""

    def __init__(self, path: Path, label: str | None = None, named: str | None = None) -> None:
        self.path, self.named = path, named or str(path)  # as a command would name it
        self.label = label or path.resolve().name

    @cached_property
    def config(self) -> RunConfig:
        if not is_run_folder(self.path):
            raise UsageError(f"{self.path} is not a run folder: it has no {CONFIG} written by memtrial.")
        written = read_yaml(self.path / CONFIG)
        if written[_MARK] != FORMAT:
            raise UsageError(f"{self.path} has format {written[_MARK]}, from a newer memtrial. Upgrade to read it.")
        try:
            # The first release recorded the secrets of a user's class.
            return RunConfig.model_validate(public_settings(written))
        except ValidationError as error:
            raise self._damaged(CONFIG, error) from None

    @cached_property
    def metrics(self) -> Metrics:
        try:
            return Metrics.model_validate_json(read_text(self._file(METRICS)))
        except ValidationError as error:
            raise self._damaged(METRICS, error) from None

    @cached_property
    def sums(self) -> dict[str, str]:
        return read_sums(self._file(SUMS).parent)

    @cached_property
    def answers(self) -> list[Answer]:
        return self._records(ANSWERS, Answer)

    @cached_property
    def scores(self) -> list[Score]:
        return self._records(SCORES, Score)

    @property
    def usage(self) -> dict[str, Any]:
        """The contents of usage.json. It is empty where that file is absent, as neither git nor DVC carries it."""
        try:
            return dict(json.loads((self.path / USAGE).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    @property
    def has_questions(self) -> bool:
        """Whether it holds its answers and verdicts, which a fresh clone lacks."""
        return all((self.path / name).is_file() for name in (ANSWERS, SCORES))

    def require_unchanged(self, *names: str) -> None:
        """Refuse a run in which one of these files no longer has its hash. An absent file is not checked."""
        for name in names:
            if (self.path / name).is_file() and sha256_of(self.path / name) != self.sums.get(name):
                raise UsageError(f"{self.path / name} was changed after the run. Restore it, or repeat the run.")

    def require_finished(self, purpose: str) -> None:
        """Refuse a race that stopped early, whose score is neither the benchmark's nor a fair sample of it."""
        if self.metrics.stopped_early:
            raise UsageError(
                f"{self.named} is a race that stopped early, so it has no score {purpose}. Its decision is in its "
                "metrics.json. To finish it, run it again without `race`."
            )

    def trace_command(self, id: str) -> str:
        """Return the command that shows the calls behind a question or an episode."""
        return shlex.join(["memtrial", "trace", *["--"] * id.startswith("-"), self.named, id])

    def context_lines(self) -> Iterator[dict[str, Any]]:
        with self._file(CONTEXTS).open("rb") as lines:
            yield from map(json.loads, lines)

    def write_config(self, settings: dict[str, Any]) -> None:
        write_text(self.path / CONFIG, yaml_text({**settings, _MARK: FORMAT}))

    def write_records(self, name: str, records: Iterable[Answer] | Iterable[Score]) -> None:
        write_json_lines(self.path / name, map(as_line, records))

    def write_metrics(self, metrics: Metrics) -> None:
        write_json(self.path / METRICS, {**metrics.as_written(), _MARK: FORMAT})

    def write_usage(self, stage: str, usage: object) -> None:
        write_json(self.path / USAGE, {_MARK: FORMAT, **self.usage, stage: usage})

    def seal(self) -> None:
        write_sums(self.path, (name for name in (CONFIG, METRICS, *PER_QUESTION) if (self.path / name).exists()))

    def _damaged(self, name: str, error: ValidationError) -> UsageError:
        return UsageError(f"{self.path / name} is damaged ({describe(error)}). Restore it, or repeat the run.")

    def _file(self, name: str) -> Path:
        if not (self.path / name).is_file():
            raise UsageError(f"{self.path} does not hold {name}. Fetch it with `dvc pull`, or repeat the run.")
        return self.path / name

    def _records(self, name: str, kind: type[Record]) -> list[Record]:
        adapter, records = _adapter(kind), []
        with self._file(name).open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    records.append(adapter.validate_json(line))
                except ValidationError as error:
                    raise UsageError(f"{self.path / name}, line {number}: {describe(error)}.") from None
        return records


def is_run_folder(path: Path) -> bool:
    try:
        config = read_yaml(path / CONFIG)
    except (OSError, UsageError):
        return False
    return isinstance(config, dict) and _MARK in config


def find_runs(paths: Iterable[Path]) -> list[RunFolder]:
    """Return the runs at these paths. Each is a run folder, or has some in it, in its runs/ or in its subfolders."""
    runs: list[RunFolder] = []
    for path in paths:
        found = [path] if is_run_folder(path) else _runs_in(path) or _runs_in(path / "runs")
        if not (found := found or [run for folder in _subfolders(path) for run in _runs_in(folder)]):
            raise UsageError(f"{path} is not a run folder, and holds none.")
        runs += map(RunFolder, found)
    return runs


def _subfolders(parent: Path) -> list[Path]:
    return sorted(path for path in parent.glob("[!.]*") if path.is_dir())


def _runs_in(parent: Path) -> list[Path]:
    return [folder for folder in _subfolders(parent) if is_run_folder(folder) and not warn_if_removed(folder)]


def warn_if_removed(folder: Path) -> bool:
    """Tell whether a study built this run and no longer lists it, and if so say how to delete it."""
    results = folder.parent.parent
    headline, settings = results / "metrics" / f"{folder.name}.json", results / "settings" / f"{folder.name}.yaml"
    if removed := folder.parent.name == "runs" and headline.is_file() and settings.parent.is_dir():
        removed = not settings.exists()
    if removed:
        files = shlex.join([str(folder), str(headline)])
        warn(f"{folder.name} is no longer in params.yaml, so it is left out. To delete it: rm -r {files}")
    return removed


def check_destination(path: Path) -> None:
    """Refuse a folder that holds someone's other files, or that cannot be written."""
    existing = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise UsageError(f"Cannot write to {path}: {existing} is not a folder that you can write in.")
    if existing == path and not is_run_folder(path) and not all(map(_is_litter, path.iterdir())):
        raise UsageError(f"{path} has other files and is not a run folder. Choose a new or empty folder.")


@contextmanager
def rebuilding(path: Path, *, keep_earlier: bool = True) -> Iterator[RunFolder]:
    """Build a run elsewhere, so that one which breaks off or fills the disk leaves the earlier run whole.

    With `keep_earlier`, an earlier run at `path` is set aside, unless the new one has all that it had.
    """
    check_destination(path)
    with scratch_folder() as scratch:
        yield RunFolder(scratch)
        if keep_earlier and is_run_folder(path) and not _continues(RunFolder(scratch), RunFolder(path)):
            kept = _place_aside(path, path)
            copy_all_or_none([path / name for name in _FILES if (path / name).is_file()], kept)
            say(f"{path} held another run, which is kept in {kept}")
        built = [scratch / name for name in _FILES if (scratch / name).exists()]
        copy_all_or_none(built, path)
        for name in set(_FILES) - {file.name for file in built}:
            (path / name).unlink(missing_ok=True)


def set_aside(run: Path) -> None:
    """Move a run out of the folder that it shares with others."""
    kept = run.rename(_place_aside(run, run.parent))
    say(f"{run} is from an earlier sweep, and is kept in {kept}")


def _place_aside(run: Path, parent: Path) -> Path:
    write_text(parent / REPLACED / ".gitignore", "*\n")
    places = (parent / REPLACED / f"{run.resolve().name}-{number}" for number in count(1))
    return next(place for place in places if not place.exists())


def _continues(new: RunFolder, earlier: RunFolder) -> bool:
    """Tell whether a run has an earlier one's settings, and each answer and verdict that it had."""
    try:
        if new.sums == earlier.sums:
            return True
        if new.config.settings | {"race": None} != earlier.config.settings | {"race": None}:
            return False
        answers, scores = {a.id: a.answer for a in new.answers}, {(s.id, s.repeat): s.score for s in new.scores}
        return all(a.answer in (None, answers.get(a.id)) for a in earlier.answers) and all(
            s.score in (None, scores.get((s.id, s.repeat))) for s in earlier.scores
        )
    except UsageError:  # it is damaged, or lacks its per-question files
        return False


def _is_litter(path: Path) -> bool:
    return path.name in (".DS_Store", REPLACED) or any(path.match(f".{name}.*.tmp") for name in _FILES)
