"""Fetches the models that an adapter runs by itself, into its environment. A run never downloads one."""

import shutil
import subprocess
from pathlib import Path

from memtrial.adapters.base import Download
from memtrial.errors import UsageError
from memtrial.io.console import say
from memtrial.workers.environments import Environment
from memtrial.workers.installers import conda_forge, require, uv

_FROM_THE_HUB = """import sys, huggingface_hub
name, folder, file = sys.argv[1:]
huggingface_hub.snapshot_download(name, local_dir=folder, allow_patterns=[f"{file}*", "*.json", "*.txt", "*.model"])"""
_SPACY_WHEEL = "https://github.com/explosion/spacy-models/releases/download/{0}/{0}-py3-none-any.whl"


def is_fetched(download: Download, environment: Environment) -> bool:
    return (download.folder(environment.folder) / download.file).is_file()


def fetch(download: Download, environment: Environment) -> None:
    from filelock import FileLock

    folder = download.folder(environment.folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if is_fetched(download, environment):
            return
        say(f"Fetching {download.name} into {folder}")
        draft = Path(f"{folder}.part")  # so that a download which breaks off never counts as whole
        shutil.rmtree(draft, ignore_errors=True)
        (_from_the_hub if download.source == "hub" else _from_spacy)(download, environment.python, draft)
        if not (draft / download.file).is_file():
            raise UsageError(f"Cannot use {download.name}: it has no {download.file}.")
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)


def _from_the_hub(download: Download, python: Path, folder: Path) -> None:
    command = [python, "-I", "-c", _FROM_THE_HUB, download.name, folder, download.file]
    if (outcome := subprocess.run(list(map(str, command)), capture_output=True, text=True)).returncode:
        cause = outcome.stderr.strip().rpartition("\n")[2]
        place = download.folder(python.parents[1])
        raise UsageError(f"Cannot download {download.name} from Hugging Face ({cause}). Or copy its files to {place}.")


def _from_spacy(download: Download, python: Path, folder: Path) -> None:
    """Take conda-forge's package where there is a conda, since mirrors carry it. Otherwise take its maker's wheel."""
    conda_forge(folder, "--no-deps", f"spacy-model-{'='.join(download.name.rsplit('-', 1))}")
    if not (folder / download.file).is_file():
        wheel = _SPACY_WHEEL.format(download.name)
        require(uv("pip", "install", "--python", python, "--no-deps", "--target", folder, wheel), download.name)
