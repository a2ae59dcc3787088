"""A folder of npm packages for one outside system, with the tested versions."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from memtrial.errors import UsageError
from memtrial.io.console import say
from memtrial.io.files import read_text, write_json
from memtrial.io.paths import conf_file
from memtrial.workers.environments import PinnedEnvironment
from memtrial.workers.installers import locked, require


@dataclass(frozen=True)
class NodeEnvironment(PinnedEnvironment):
    """conf/environment has NAME.lock.json, a package-lock.json that pins every package by version and hash."""

    @property
    def pins(self) -> Path:
        return conf_file(f"environment/{self.name}.lock.json")

    @cached_property
    def versions(self) -> dict[str, str]:
        return dict(json.loads(read_text(self.pins))["packages"][""]["dependencies"])

    @property
    def programs(self) -> Path:
        return self.folder / "node_modules" / ".bin"

    @property
    def installed(self) -> bool:
        return (self.folder / self.pins.name).is_file()

    def install(self) -> None:
        with locked(self.folder):
            if self.installed:
                return
            if not (npm := shutil.which("npm")):
                raise UsageError(f"{self.name} needs Node.js 20 or later, with npm on PATH.")
            say(f"Installing {self.name} in {self.folder}")
            write_json(self.folder / "package.json", {"dependencies": self.versions})
            shutil.copy(self.pins, self.folder / "package-lock.json")
            command = [npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
            require(subprocess.run(command, cwd=self.folder, capture_output=True, text=True), self.name)
            shutil.copy(self.pins, self.folder)  # last, as it marks the folder as whole
