"""Makes the openai and anthropic SDKs tell the router which method call each request belongs to."""

import sys
from collections.abc import Sequence
from contextvars import ContextVar
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

HEADER = "x-memtrial-call"  # as router/traffic.py reads it
scope: ContextVar[int] = ContextVar("scope", default=0)
_MODULES = ("openai._base_client", "anthropic._base_client")


def install() -> None:
    """Patch each SDK when it is imported. Importing one here would cost every worker half a second."""
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _MODULES or not (spec := PathFinder.find_spec(name, path)):
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            _patch(module.BaseClient)

        loader.exec_module = execute_and_patch
        return spec


def _patch(client: Any) -> None:
    build = client._build_request

    def build_request(*arguments: Any, **options: Any) -> Any:
        request = build(*arguments, **options)
        if request.url.host == "127.0.0.1" and (number := scope.get()):
            request.headers[HEADER] = str(number)
        return request

    client._build_request = build_request
