"""Lists the systems that conf/ offers, and installs their environments."""

from collections.abc import Iterator

from hydra.types import RunMode
from omegaconf import OmegaConf

from memtrial.config.compose import Composer
from memtrial.config.overrides import from_arguments
from memtrial.errors import UsageError
from memtrial.io.paths import conf_file


def list_systems() -> list[list[str]]:
    """Return each system's name, kind, package and state, sorted by kind."""
    composer = Composer()
    return sorted((_describe(composer, name) for name in composer.options("system")), key=lambda row: row[1])


def install_systems(names: list[str], settings: list[str]) -> Iterator[tuple[str, str | None]]:
    """Install each system, and yield its name with what it still lacks. An unknown name stops all before any starts."""
    composer = Composer()
    for name, unset in [(name, _required_options(composer, name)) for name in names]:
        if unset:
            yield name, None
        else:
            system = composer.run([f"system={name}", *from_arguments(settings, sweep=False)]).system
            if not system.package and system.own_code and conf_file(f"environment/{name}.in").is_file():
                raise UsageError(
                    f"Nothing builds conf/environment/{name}.in. In conf/system/{name}.yaml, give a plain class "
                    f"`requirements: conf/environment/{name}.in`. A Product or Framework sets `environment = {name!r}`."
                )
            system.install()
            yield name, system.lacks()


def _required_options(composer: Composer, name: str) -> list[str]:
    system = composer.load([f"system={name}"], RunMode.RUN).system
    return [f"system.{key}" for key in system if OmegaConf.is_missing(system, key)]


def _describe(composer: Composer, name: str) -> list[str]:
    if unset := _required_options(composer, name):
        return [name, "your own", "", f"ready, given {', '.join(unset)}"]
    try:
        system = composer.run([f"system={name}"]).system
    except UsageError as error:  # one of the user's own configs must not hide the rest
        return [name, "your own", "", str(error)]
    return [name, system.kind, system.package, system.lacks() or "ready"]
