"""memtrial systems"""

from typing import Annotated, Literal

from typer import Argument

from memtrial.errors import DONE, UsageError
from memtrial.io.console import print_result

EXAMPLE = "install agno"


def command(
    action: Annotated[Literal["install"] | None, Argument(metavar="install", help="Without it, list them.")] = None,
    names: Annotated[list[str] | None, Argument(metavar="NAME", help="A system, and any system.KEY=VALUE.")] = None,
) -> int:
    """List the memory systems and whether each is ready, or install one."""
    from memtrial.config.catalog import install_systems, list_systems
    from memtrial.tables import terminal
    from memtrial.tables.table import Table

    if action is None:
        terminal.show(Table("systems", "Memory systems", ["System", "Kind", "Package", "State"], list_systems()))
        return DONE
    settings = [word for word in names or () if "=" in word]
    if not (names := [word.lower() for word in names or () if word not in settings]):
        raise UsageError("Name the system, as in `memtrial systems install agno`. `memtrial systems` lists them.")
    for name, lack in install_systems(names, settings):
        print_result(f"{name} is installed, but {lack}" if lack else f"{name} is installed.")
    return DONE
