"""Finds the run folders that a user names, in the working tree or at a commit."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from memtrial.errors import UsageError
from memtrial.io.sums import SUMS
from memtrial.results.run_folder import ANSWERS, CONFIG, CONTEXTS, METRICS, SCORES, RunFolder, find_runs
from memtrial.results.run_labels import make_labels_unique
from memtrial.results.verify import require_intact


def named_runs(names: Sequence[str], scratch: Path, also: Sequence[str] = ()) -> list[RunFolder]:
    """Open and verify runs. A name is a run folder, a folder of them, or REV:RUN, which is fetched into `scratch`.

    `also` names further files to fetch, where the commit has them.
    """
    runs = []
    for index, name in enumerate(names):
        path = Path(name).expanduser()
        is_at_commit = ":" in name and not path.exists()
        runs += [_at_commit(name, scratch / str(index), also)] if is_at_commit else find_runs([path])
    for run in runs:
        require_intact(run)
    make_labels_unique(runs)
    return runs


def distinct_run_paths(paths: Iterable[Path]) -> list[Path]:
    """List run folders without repeats. A path that does not exist is passed on, as it may be a REV:RUN."""
    found: dict[Path, Path] = {}
    for path in (path.expanduser() for path in paths):
        for folder in [run.path for run in find_runs([path])] if path.exists() else [path]:
            found.setdefault(folder.resolve(), folder)
    return list(found.values())


def _at_commit(name: str, folder: Path, also: Sequence[str]) -> RunFolder:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    revision, _, path = name.partition(":")
    try:
        root = Path(Repo.find_root()).resolve()
        inside = Path(path).resolve().relative_to(root)
        folder.mkdir(parents=True)
        # DVCFileSystem(root, rev=…) finds nothing where the study is in a subfolder of its repository.
        with Repo(str(root)) as repo, repo.switch(revision or "HEAD"):
            for file in (CONFIG, METRICS, SUMS, ANSWERS, SCORES):
                try:
                    (folder / file).write_bytes(repo.dvcfs.read_bytes(f"/{(inside / file).as_posix()}"))
                except OSError:
                    fix = (
                        " If DVC tracks it, fetch it with `dvc fetch --all-commits`." if file.endswith(".jsonl") else ""
                    )
                    raise UsageError(f"{name}: {inside / file} cannot be had at that commit.{fix}") from None
            places = (inside, inside.parent / "replies" / inside.name)  # the second is for a job of a sweep
            for file, place in product((CONTEXTS, *also), places):
                with suppress(OSError):  # only a diagnosis or a trace reads these
                    (folder / file).write_bytes(repo.dvcfs.read_bytes(f"/{(place / file).as_posix()}"))
    except (DvcException, ValueError) as error:
        raise UsageError(f"{name} is no folder, nor a REV:RUN of a DVC study here ({error}).") from None
    return RunFolder(folder, f"{revision}:{inside.name}", name)
