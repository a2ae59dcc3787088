"""A virtual environment for one outside system: with the tested versions, or with those that a user asks for."""

import importlib.metadata
import platform
import re
import shutil
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from memtrial.io.console import say
from memtrial.io.files import read_text, sha256_of_text
from memtrial.io.paths import conf_file, systems_folder
from memtrial.workers.installers import locked, require, uv

_REQUIREMENT = re.compile(r"^([A-Za-z0-9][\w.-]*)(?:\[.*?\])?(?:==([^\s;]+))?", re.MULTILINE)


@dataclass(frozen=True)
class PinnedEnvironment(ABC):
    """Packages that are installed in a folder named after the hash of their pins."""

    name: str

    @property
    @abstractmethod
    def pins(self) -> Path: ...

    @cached_property
    def sha256(self) -> str:
        return sha256_of_text(read_text(self.pins))

    @property
    def folder(self) -> Path:
        return systems_folder() / f"{self.name}-{self.sha256[:12]}"


@dataclass(frozen=True)
class Environment(PinnedEnvironment):
    """conf/environment has NAME.in, the packages that the adapter uses, and NAME.txt, which pins all of them."""

    oldest_python: str
    mislabelled_glibc: tuple[int, int] | None = None

    @property
    def pins(self) -> Path:
        return conf_file(f"environment/{self.name}.txt")

    @property
    def versions(self) -> dict[str, str]:
        pinned = dict(_requirements(self.pins))
        direct = (name for name, _ in _requirements(conf_file(f"environment/{self.name}.in")))
        return {name: pinned[name] for name in direct if name in pinned}

    @property
    def python(self) -> Path:
        return _python_in(self.folder)

    @property
    def programs(self) -> Path:
        return self.python.parent

    @property
    def installed(self) -> bool:
        return (self.folder / self.pins.name).is_file() and self.python.exists()

    @property
    def _platform(self) -> list[str]:
        """Lets a wheel through whose label asks for a newer glibc than its code does."""
        library, version = platform.libc_ver()
        if not self.mislabelled_glibc or library != "glibc":
            return []
        needed, labelled = self.mislabelled_glibc
        between = needed <= int(version.split(".")[1]) < labelled
        return [f"--python-platform={platform.machine()}-manylinux_2_{labelled}"] if between else []

    def install(self) -> None:
        with locked(self.folder):
            if self.installed:
                return
            # The oldest, not ours if newer: it is the one that the pins were tested on.
            _create(self.name, self.folder, self.oldest_python)
            # Compiled now, since a worker writes no bytecode and would compile at every start.
            options = ["--compile-bytecode", *self._platform]
            require(uv("pip", "sync", *options, "--python", self.python, self.pins.resolve()), self.name)
            shutil.copy(self.pins, self.folder)  # last, as it marks the environment as whole


def built_from(requirements: Path, base: Path) -> Path:
    """Return the Python of an environment with a user's requirements, which is built on first use.

    They are checked at every use, since the file may name others.
    """
    identity = sha256_of_text(f"{requirements.resolve()} {base} {read_text(requirements)}")
    python = _python_in(folder := systems_folder() / f"own-{identity[:12]}")
    with locked(folder):
        options = ["--python", str(python), "--requirement", str(requirements)]
        if not python.exists():
            _create(str(requirements), folder, base)
            options.append("--compile-bytecode")
        require(uv("pip", "install", *options, folder=Path.cwd()), str(requirements))
    return python


def versions_on(import_path: list[str]) -> dict[str, str]:
    """Return the version of each package that is installed on an import path."""
    found = importlib.metadata.distributions(path=import_path)
    return dict(sorted({_normal(each.name): each.version for each in reversed(list(found)) if each.name}.items()))


def _python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def _create(name: str, folder: Path, python: str | Path) -> None:
    say(f"Installing {name} in {folder}")
    shutil.rmtree(folder, ignore_errors=True)
    require(uv("venv", "--python", python, folder), name)


def _requirements(file: Path) -> list[tuple[str, str]]:
    return [(_normal(name), version) for name, version in _REQUIREMENT.findall(read_text(file))]


def _normal(name: str) -> str:
    return re.sub(r"[_.]", "-", name).lower()
