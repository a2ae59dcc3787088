import os
from argparse import Namespace

from hydra.types import RunMode
from hydra.utils import get_object
from omegaconf import OmegaConf

from memtrial.adapters.base import Adapter, Framework
from memtrial.config.compose import Composer
from memtrial.console import say
from memtrial.errors import DONE, UsageError
from memtrial.render import terminal
from memtrial.render.table import Table
from memtrial.systems.dense import Dense, has_fastembed, install_fastembed
from memtrial.systems.environments import environment_of


def main(options: Namespace) -> int:
    composer = Composer()
    if options.action is None:
        rows = [_row(name, _kind(composer, name)) for name in composer.options("system")]
        rows.sort(key=lambda row: row[1])
        terminal.show(Table("systems", "Memory systems", ["System", "Kind", "State", "Packages"], rows))
        return DONE
    if not options.names:
        raise UsageError("Name the system, as in `memtrial systems install agno`. `memtrial systems` lists them.")
    for name, kind in [(name, _kind(composer, name)) for name in map(str.lower, options.names)]:
        if issubclass(kind, Adapter) and (environment := environment_of(kind)) and not environment.installed:
            say(f"Installing {name} in {environment.folder}")
            environment.install()
        elif issubclass(kind, Dense) and not has_fastembed():
            say("Installing fastembed beside memtrial")
            install_fastembed()
        print(f"{name} is installed. Try it with: memtrial check system={name}")
    return DONE


def _kind(composer: Composer, name: str) -> type:
    """The class behind a config, or `object` for a user's own."""
    system = composer.load([f"system={name}"], RunMode.RUN).system
    target = "" if OmegaConf.is_missing(system, "_target_") else str(system.get("_target_"))
    kind: type = get_object(target) if target.startswith("memtrial.") else object
    return kind


def _row(name: str, kind: type) -> list[str]:
    missing = f"not installed: memtrial systems install {name}"
    if not issubclass(kind, Adapter):
        lacks = issubclass(kind, Dense) and not has_fastembed()
        return [name, "your own" if kind is object else "built in", missing if lacks else "ready", ""]
    environment = environment_of(kind)
    state = "ready"
    if environment and not environment.installed:
        state = missing
    elif unset := [key for key in kind.keys if environment and not os.environ.get(key)]:
        state = f"ready; may need {', '.join(unset)}"
    packages = [f"{package} {version}" for package, version in (environment.versions if environment else {}).items()]
    return [name, "framework" if issubclass(kind, Framework) else "product", state, ", ".join(packages[:1])]
