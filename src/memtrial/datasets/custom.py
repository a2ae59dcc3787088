"""A user's own function as a dataset: it yields rows with the columns of dataset=file."""

import json
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from pydantic_core import to_jsonable_python

from memtrial.datasets.file import MOST_ROWS, OwnFile
from memtrial.errors import UsageError
from memtrial.io.files import sha256_of_text
from memtrial.io.own_code import OwnCode
from memtrial.records import Episode
from memtrial.workers.channel import explain
from memtrial.workers.host import load

_REQUIRED = ("context", "question", "answer")


class FunctionDataset(OwnFile):
    id = "memtrial.datasets.custom.FunctionDataset"
    DEFAULTS: ClassVar[dict[str, Any]] = {"columns": {}, "chunk_tokens": 4096, "chunk_overlap": 200}

    function: str
    options: dict[str, Any]

    @property
    def own_code(self) -> OwnCode:
        return OwnCode.imported(self.function.rpartition(".")[0], self._arguments)

    @property
    def file(self) -> Path:
        return Path(self.function)  # as messages name it

    def own_files(self) -> list[Path]:
        return []  # `path` is one more argument of the function

    @cached_property
    def sha256(self) -> str:
        """The hash of its rows, wherever they came from."""
        return sha256_of_text(json.dumps(self._yielded, sort_keys=True))

    def rows(self, headings: Mapping[str, tuple[str, ...]]) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, given in enumerate(self._yielded, 1):
            row = {name: given[key] for name, keys in headings.items() for key in reversed(keys) if key in given}
            if missing := [
                name for name in _REQUIRED if name not in row and not (name == "context" and "episode" in row)
            ]:
                raise UsageError(f"{self.function}, row {number}: it has no {missing[0]}, only {', '.join(given)}.")
            yield number, {"context": None, **row}

    def header(self, likely: Collection[str]) -> Collection[str]:
        return dict.fromkeys(key for row in self._yielded for key in row)

    @property
    def _arguments(self) -> dict[str, Any]:
        return self.options | ({"path": self.path} if self.path else {})

    def all_episodes(self) -> Iterator[Episode]:
        return self.read()

    def produce(self) -> Iterator[dict[str, Any]]:
        """Yield the function's rows, as JSON would hold them."""
        function, number = load(self.function), 1
        try:
            for row in function(**self._arguments):
                if not isinstance(row, Mapping):
                    raise TypeError(f"a row should be a dict, not {type(row).__name__}")
                if number > MOST_ROWS:
                    raise ValueError(f"a dataset may have at most {MOST_ROWS:,} questions")
                yield {str(key).strip().lower(): to_jsonable_python(value) for key, value in row.items()}
                number += 1
        except Exception as error:
            raise UsageError(f"{self.function}, row {number}: {explain(error)}.") from None

    @cached_property
    def _yielded(self) -> list[dict[str, Any]]:
        assert self._producer
        return list(self._producer())
