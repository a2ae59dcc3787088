"""Writes the reference pages: commands.md from the command line's definitions, and options.md from conf/."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from ruamel.yaml import YAML

from memtrial.cli.main import COMMANDS, build_app

REFERENCE = Path(__file__).with_name("reference")
CONF = Path(__file__).parents[1] / "conf"
GROUPS = ("dataset", "system", "model", "prompt", "judge", "provider", "experiment")
SHARED = {"llm/options": "LLM options", "framework/options": "Framework options"}
NOT_OPTIONS = {"defaults", "_target_", "hydra", "pin", "upstream", "exports", "key"}
# A prompt's place in a pinned file, or in conf/.
PROMPT = re.compile(r"`\{(key|file): ")


def commands() -> Iterator[str]:
    yield "# Commands"
    yield "`make docs` writes this page from the code. `memtrial COMMAND --help` prints the same."
    group: Any = typer.main.get_command(build_app(*COMMANDS))
    for name in COMMANDS:
        command = group.commands[name]
        yield f"## `memtrial {name}`"
        yield command.help
        yield f"    {command.epilog.splitlines()[-1].strip()}"
        yield from table(("Argument", "Meaning"), [flag(each) for each in command.params])


def flag(parameter: Any) -> tuple[str, str]:
    names = ", ".join(name for name in parameter.opts if name.startswith("-"))
    return f"`{' '.join(filter(None, (names, parameter.metavar))) or parameter.name.upper()}`", parameter.help or ""


def options() -> Iterator[str]:
    yield "# Options"
    yield (
        "`make docs` writes this page from `conf/`. [Config](config.md) explains how to set an option. "
        "An option of a group takes the group's name, as in `system=bm25 system.top_k=3`. "
        "`???` means that you must give a value."
    )
    yield from section("## Every run", CONF / "memtrial.yaml", {})
    for group in GROUPS:
        yield f"## `{group}`"
        files = sorted((CONF / group).glob("*.yaml"))
        meanings = {key: meaning for file in reversed(files) for key, _, meaning in rows_of(file) if meaning}
        for file in files:
            yield from section(f"### `{group}={file.stem}`", file, meanings)
    for name, title in {**SHARED, "router": "`memtrial router`"}.items():
        yield from section(f"## {title}", CONF / f"{name}.yaml", {})


def section(heading: str, file: Path, meanings: dict[str, str]) -> Iterator[str]:
    """Describe one config file. A key with no comment takes the meaning that it has elsewhere in its group."""
    lines = file.read_text("utf-8").splitlines()
    about = [line[2:] for line in lines if line.startswith("# ") and not line.startswith("# @package")]
    about = [] if file.stem == "memtrial" else about
    for base in YAML().load(file).get("defaults", []):
        if isinstance(base, str) and (title := SHARED.get(base.strip("/").partition("@")[0])):
            about.append(f"It also has the [{title.replace('F', 'f')}](#{title.lower().replace(' ', '-')}).")
        elif isinstance(base, str) and base != "_self_":
            about.append(f"It extends `{file.parent.name}={base}`.")
    yield heading
    yield " ".join(about)
    rows = [(key, value, meaning or meanings.get(key, "")) for key, value, meaning in rows_of(file)]
    yield from table(("Option", "Default", "Meaning"), rows)


def rows_of(file: Path) -> list[tuple[str, str, str]]:
    """Return each key of a config file, with its value and the comment on its line."""
    rows = keys(YAML().load(file), file.read_text("utf-8").splitlines())
    return [row for row in rows if not PROMPT.match(row[1])]


def keys(config: Any, lines: list[str], prefix: str = "") -> Iterator[tuple[str, str, str]]:
    for key in (key for key in config if key not in NOT_OPTIONS):
        value, _, comment = lines[config.lc.key(key)[0]].partition(":")[2].partition(" # ")
        is_block = isinstance(config[key], dict) and not value.strip()
        if comment or not is_block:
            yield f"`{prefix}{key}`", f"`{value.strip()}`" if value.strip() else "", comment
        if is_block:
            yield from keys(config[key], lines, f"{prefix}{key}.")


def table(header: tuple[str, ...], rows: list[Any]) -> Iterator[str]:
    if rows:
        cells = [header, ("---",) * len(header), *rows]
        yield "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in cells)


def pages() -> dict[Path, str]:
    """Return the text of each reference page."""
    return {REFERENCE / f"{page.__name__}.md": "\n\n".join(filter(None, page())) + "\n" for page in (commands, options)}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
