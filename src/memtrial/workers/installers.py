"""The two programs that install things for an outside system."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memtrial.errors import UsageError
from memtrial.io.paths import systems_folder

Outcome = subprocess.CompletedProcess[str]


def uv(*arguments: str | Path, folder: Path | None = None) -> Outcome:
    """It trusts the certificates that the system does, as pip would, and reads no project's settings but `folder`'s."""
    # pyenv's shims fail for a version that is not selected, and uv stops at the first failure.
    pyenv = sorted(Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser().glob("versions/3.1*/bin"))
    path = os.pathsep.join(map(str, [*pyenv, os.environ.get("PATH", os.defpath)]))
    variables = {"UV_NATIVE_TLS": "1", **os.environ, "PATH": path}
    if index := os.environ.get("PIP_INDEX_URL"):
        variables.setdefault("UV_DEFAULT_INDEX", index)
    command = [sys.executable, "-m", "uv", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=variables, cwd=folder or systems_folder().anchor)


def conda_forge(folder: Path, *packages: str) -> Outcome | None:
    """None where there is no conda of any kind."""
    if not (conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)):
        return None
    channel = ["--override-channels", "--channel", "conda-forge"]
    return subprocess.run(
        [conda, "create", "--yes", "--prefix", folder, *channel, *packages], capture_output=True, text=True
    )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        yield


def require(outcome: Outcome, name: str) -> None:
    if outcome.returncode:
        ending = "\n".join(outcome.stderr.strip().splitlines()[-15:])
        raise UsageError(f"Cannot install {name}. Fix the cause below, and try again.\n{ending}")
