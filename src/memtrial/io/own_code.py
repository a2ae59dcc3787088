"""A user's own code: the hash of its source, which runs record, and how it is kept from calling a model unseen."""

import hashlib
import importlib
import json
import os
import pkgutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from memtrial.errors import IncompleteError, UsageError
from memtrial.io.sources import source_files

# For an import that only reads a class's methods or options. Nothing can listen on port 0.
NO_ROUTER_YET = "http://127.0.0.1:0/v1"
_imported: dict[str, tuple[list[str], str]] = {}  # by module: the modules that it stood on, and their hash


@dataclass(frozen=True)
class OwnCode:
    module: str
    import_path: list[str]
    options: dict[str, Any]

    @classmethod
    def imported(cls, module: str, options: dict[str, Any]) -> Self:
        """Describe code that runs in this process."""
        return cls(module, [str(Path.cwd()), *sys.path], options)

    @cached_property
    def sources(self) -> dict[str, Path]:
        return source_files(self.module, self.import_path)

    @cached_property
    def sha256(self) -> str:
        texts = {name: file.read_bytes().replace(b"\r\n", b"\n").hex() for name, file in self.sources.items()}
        return hashlib.sha256(json.dumps(texts).encode()).hexdigest()

    def require_unedited(self) -> None:
        """Refuse to go on with code other than that which the results will name."""
        if replace(self).sha256 != self.sha256:
            raise IncompleteError(
                f"{self.module}, or a module that it imports, was edited while this command ran. Run it again."
            )


def routed_to(router: str | None, variables: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that make clients call a router. They insist on a key, though the router wants none."""
    routed = {"OPENAI_API_KEY": variables.get("OPENAI_API_KEY") or "none"}
    if router:
        direct = ",".join(filter(None, [variables.get("no_proxy") or variables.get("NO_PROXY"), "127.0.0.1,localhost"]))
        addresses = ("OPENAI_BASE_URL", "OPENAI_API_BASE", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE")
        routed |= dict.fromkeys(addresses, router) | {"no_proxy": direct, "NO_PROXY": direct}
    return routed


@contextmanager
def without_calls() -> Iterator[None]:
    """Let a user's code be imported here for its settings. It reaches no model, and prints no part of a result."""
    before = dict(os.environ)
    os.environ.update(routed_to(NO_ROUTER_YET, before))
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def import_own(option: str, target: str) -> Any:
    """Import a user's class or function from the working folder, afresh if its source has changed."""
    code = OwnCode.imported(target.rpartition(".")[0], {})
    modules, sha256 = _imported.get(code.module, ([], code.sha256))
    for name in modules if sha256 != code.sha256 else ():
        sys.modules.pop(name, None)
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    importlib.invalidate_caches()
    # Bytecode goes stale where a file is edited within a second.
    writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with without_calls():
            return pkgutil.resolve_name(target)
    except Exception as error:
        raise UsageError(
            f"{option}: cannot import {target} from the working folder ({type(error).__name__}: {error})."
        ) from None
    finally:
        sys.dont_write_bytecode = writes_none
        _imported[code.module] = list(code.sources), code.sha256
