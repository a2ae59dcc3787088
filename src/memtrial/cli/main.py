"""Runs the subcommand, and turns every expected error into one message and an exit status."""

import errno
import gc
import importlib
import io
import signal
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated

import typer

from memtrial import __version__
from memtrial.errors import BAD_INPUT, INCOMPLETE, MemtrialError
from memtrial.io.console import print_result, say, write

COMMANDS = (
    *("run", "full-context", "estimate", "prompt", "reproduce"),
    *("systems", "check", "router"),
    *("tables", "report", "merge", "export", "verify"),
    *("import", "compare", "standing", "audit", "diagnose", "trace"),
    *("init", "stage"),
)
_STATUSES = """exit status: 0 done and complete; 1 a check found a mismatch; 2 bad usage or input,
nothing spent; 3 incomplete, and the same command resumes"""


def program() -> int:
    """Run `main` as a whole process. This is the entry point of the `memtrial` script."""
    # By default the garbage collector walks the objects of hydra, pandas and openai again and again, and once more
    # at exit. That is about a fifth of a short run: see docs/performance.md.
    gc.set_threshold(20_000, 10, 100)
    _treat_sigterm_as_ctrl_c()
    status = main()
    for stream in (sys.stdout, sys.stderr):
        write(stream, "")  # what a library left in the buffer of a closed pipe would change the exit status
    gc.freeze()
    return status


def main(arguments: list[str] | None = None) -> int:
    """Run a command line, by default that of the process, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    named = [name for name in arguments[:1] if name in COMMANDS]
    try:
        # Not app(), which has exit statuses of its own for Ctrl-C and for a closed pipe.
        group = typer.main.get_command(build_app(*named or COMMANDS))
        with group.make_context("memtrial", arguments) as context:
            return int(group.invoke(context))
    except typer.Exit as done:  # after --help or --version
        return done.exit_code
    except typer.TyperException as error:
        problem = " ".join(error.format_message().split()).removesuffix(".")
        say(f"error: {problem} (see {' '.join(['memtrial', *named])} --help).")
        return BAD_INPUT
    except MemtrialError as error:
        say(f"error: {error}")
        return error.status
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            say(f"error: the disk is full{where}. Free some space; the same command then resumes.")
            return INCOMPLETE
        say(f"error: {error.strerror or error}{where}.")
        return BAD_INPUT
    except KeyboardInterrupt:
        say("Interrupted. Every reply so far is cached, and the same command resumes.")
        return INCOMPLETE


def build_app(*names: str) -> typer.Typer:
    """Make the Typer app with only these subcommands, since each takes time to load."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 120}
    app.callback(context_settings=settings, epilog=f"{_example('run system=bm25')}\n\n{_STATUSES}")(_memtrial)
    for name in names:
        module = importlib.import_module(f"memtrial.cli.{name.replace('-', '_')}")
        summary = module.command.__doc__.partition("\n")[0]
        example = _example(f"{name} {module.EXAMPLE}")
        app.command(name, short_help=summary, epilog=example)(_with_environment(module.command))
    return app


def _example(words: str) -> str:
    return f"\b\nexample:\n  memtrial {words}"  # \b keeps Typer from wrapping the paragraph


def _print_version(asked: bool) -> None:
    if asked:
        print_result(f"memtrial {__version__}")
        raise typer.Exit


def _memtrial(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Run memory benchmarks, judge the answers, and say how sure each number is."""


def _with_environment(command: Callable[..., int]) -> Callable[..., int]:
    """Load .env before the command runs. Its --help has no need of it."""

    @wraps(command)
    def run(**flags: object) -> int:
        from memtrial.io.paths import load_environment

        load_environment()
        return command(**flags)

    return run


def _treat_sigterm_as_ctrl_c() -> None:
    """Make SIGTERM, which Slurm and Docker send, raise SIGINT: the only signal that asyncio.run handles."""

    def interrupt(*_: object) -> None:
        # `timeout` sends it twice, and a second interrupt would abandon the calls in flight.
        signal.signal(signal.SIGTERM, lambda *_: None)
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    signal.signal(signal.SIGTERM, interrupt)
