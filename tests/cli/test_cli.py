"""The command line: its flags, help, usage errors and streams."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from support import MEMTRIAL, conversation, locomo_file, metrics, shell

from memtrial import __version__
from memtrial.cli.main import COMMANDS, build_app

RELEASED_FLAGS = {
    "run": "-m --multirun --cfg",
    "full-context": "--answer-model --judge-model --answer-prompt --base-url --output-dir --num-judge-runs "
    "--concurrency --limit --budget",
    "estimate": "-m --multirun --json",
    "prompt": "--question --copy",
    "reproduce": "--out --or-committed",
    "systems": "",
    "check": "",
    "router": "--port",
    "tables": "--out --label --columns --baseline",
    "merge": "--out",
    "export": "--format --out",
    "verify": "",
    "import": "--out --map --cutoff --claim --no-dataset --system --model --prompt --judge-model",
    "compare": "--json --flips --fail-if-worse",
    "audit": "--against --json --calibrate --rejudge --sample --labels --seed --estimate --out",
    "report": "--out --figures --baseline --label --title --no-questions",
    "init": "",
    "stage": "",
}


def parse(name, *arguments):
    command = typer.main.get_command(build_app(name)).commands[name]
    return command.make_context(name, list(arguments)).params


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"]], ids=" ".join)
def test_help_imports_nothing_heavy(arguments):
    imports = shell(sys.executable, "-X", "importtime", "-m", "memtrial", *arguments).ok()
    assert "example:" in imports.out
    packages = set(re.findall(r"\| +(\w+)", imports.err))
    assert "typer" in packages
    assert not packages & {"hydra", "numpy", "openai", "pandas", "rich", "scipy", "yaml"}


def test_help_lists_every_command_and_the_version_is_printed(memtrial):
    listed = re.findall(r"^  ([a-z-]+)  ", memtrial("-h").ok().out.partition("Commands:")[2], re.MULTILINE)
    assert listed == list(COMMANDS)
    assert set(RELEASED_FLAGS) <= set(listed)
    assert memtrial("--version").ok().out == f"memtrial {__version__}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_has_its_released_flags_and_an_example_that_it_accepts(memtrial, name):
    text = memtrial(name, "--help").ok().out
    flags = re.findall(r"^  (?:(-\w), )?(--[\w-]+)", text, re.MULTILINE)
    assert {"-h", *RELEASED_FLAGS.get(name, "").split()} <= {flag for pair in flags for flag in pair}
    program, *example = shlex.split(text.partition("example:\n")[2].splitlines()[0])
    assert (program, example[0]) == ("memtrial", name)
    assert any(parse(*example).values())


def test_words_and_flags_mix_in_any_order():
    assert list(parse("run", "a=1", "-m", "~b", "--cfg", "+c=[1,2]")["overrides"]) == ["a=1", "~b", "+c=[1,2]"]
    flags = parse("report", "a", "--label", "A", "--out=x.html", "b", "--label=-B", "--", "-c")
    assert (list(map(str, flags["paths"])), list(flags["labels"])) == (["a", "b", "-c"], ["A", "-B"])


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes in a name")
def test_a_folder_whose_name_is_not_utf8_can_be_named(memtrial):
    memtrial("run", *locomo_file(conversation(("Cat?", "Mochi"))), "out=a").ok()
    folder = Path("a").rename(os.fsdecode(b"caf\xe9"))
    memtrial("verify", folder).ok()
    memtrial("audit", folder, "--json").ok()


@pytest.mark.parametrize(
    ("arguments", "phrases"),
    [
        ("", ["Missing command", "memtrial --help"]),
        ("rnu", ["rnu", "'run'"]),
        ("--json", ["--json"]),
        ("run --multi", ["--multi", "--multirun", "memtrial run --help"]),
        ("tables a", ["--out"]),
        ("tables --out a", ["RUN"]),
        ("merge a --out", ["--out"]),
        ("verify a b", ["extra argument", "b"]),
        ("compare a b --flips many", ["--flips"]),
        ("stage", ["compose", "aggregate"]),
        ("stage build", ["build", "compose"]),
        ("systems remove agno", ["remove", "install"]),
        ("audit a --calibrate --sample 0", ["only one of"]),
        ("audit a --rejudge --labels b", ["only one of"]),
    ],
)
def test_bad_usage_is_one_error_line(memtrial, arguments, phrases):
    result = memtrial(*arguments.split()).refused(*phrases)
    assert (result.out, len(result.err.splitlines())) == ("", 1)


def test_a_reader_that_leaves_early_changes_neither_the_work_nor_its_status():
    def unread(*arguments):
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer, "wb") as pipe:
            return subprocess.run([*MEMTRIAL, *arguments], stdout=pipe, stderr=pipe).returncode

    assert unread("run", "-m", "system=none,full_context", "out=runs") == 0
    assert metrics("runs/system=full_context")["complete"]
    worse, better = "runs/system=none", "runs/system=full_context"
    assert unread("compare", better, worse, "--fail-if-worse") == 0
    assert unread("compare", worse, better, "--fail-if-worse", "--json") == 1
