"""Finds out a user's class's methods, which a run needs before it starts the class.

That takes an import, which may cost seconds. So the answer is remembered, and the run's own worker checks it.
"""

import json
import os
import re
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from memtrial.errors import UsageError
from memtrial.io.console import say
from memtrial.io.files import sha256_of_text, write_text
from memtrial.io.own_code import NO_ROUTER_YET, OwnCode
from memtrial.io.paths import cache_folder
from memtrial.io.secret_options import redact
from memtrial.outside.fingerprint import of_machine
from memtrial.outside.guests import Description, describe
from memtrial.workers.host import HOST, Invocation
from memtrial.workers.log import Log
from memtrial.workers.process import START_SECONDS, Link, Process, Program, WorkerError


def note_of(target: str, python: Path) -> Path:
    """Return the file that remembers a class. A worker that finds it wrong deletes it."""
    place = json.dumps([str(Path.cwd()), target, str(python), os.environ.get("PYTHONPATH")])
    return cache_folder().absolute() / "classes" / sha256_of_text(place)[:32]


def description_of(target: str, python: Path, secrets: set[str], *, routed: bool) -> Description:
    if target.endswith(".py"):
        raise UsageError(f"system._target_ names a class and not a file, as in {target[:-3]}.Agent.")
    if not re.fullmatch(r"[\w.]+\.\w+", target):
        raise UsageError(f"system._target_ should name a module and a class, as in my_agent.Agent, not {target!r}.")
    note = note_of(target, python)
    with suppress(OSError, ValueError, TypeError):
        state, *fields = json.loads(note.read_bytes())
        if state == _state(target, remembered := Description(*fields)):
            return remembered
    found = _imported(target, python, Log(target, partial(redact, secrets=secrets)), routed)
    if "ingest" in found.methods and {"query", "retrieve"} & set(found.methods):  # no worker would check any other
        write_text(note, json.dumps([_state(target, found), *found]))
    return found


def _state(target: str, description: Description) -> str:
    code = OwnCode(target.rpartition(".")[0], description.import_path, {})
    return code.sha256 + of_machine([code])


def _imported(target: str, python: Path, log: Log, routed: bool) -> Description:
    try:
        with closing(Process(Program(python), log, Link(NO_ROUTER_YET) if routed else None)) as process:
            found: Description = process.call(Invocation(HOST, "evaluate", (describe, target)), START_SECONDS)
    except WorkerError as error:
        if printed := log.summary(failed=True):
            say(printed)
        cause = log.redact(str(error)).removeprefix("raised ")
        raise UsageError(
            f"system._target_: cannot import {target} from the working folder: {cause}.{_advice(error)}"
        ) from None
    log.path.unlink(missing_ok=True)  # the run's own import prints the same
    return found


def _advice(error: WorkerError) -> str:
    if error.lost:
        return " It needs Python 3.10 or later."
    if re.search("ImportError|ModuleNotFoundError", str(error)):
        return " For packages of its own, set system.requirements=FILE."
    return " It may call no model on import." if re.search("Connection|URLError", str(error)) else ""
