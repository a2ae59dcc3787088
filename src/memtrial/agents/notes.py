"""`system=notes`: files that the model keeps itself, with the six commands of Anthropic's memory tool."""

import posixpath
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from memtrial.agents import wording
from memtrial.agents.system import Writer
from memtrial.agents.toolbox import Result, Toolbox, ToolError, checked, page
from memtrial.outside.contract import Contract
from memtrial.records import Passage, Question
from memtrial.workers.routed import Site, Step

_TOOLS = "notes.yaml"
_ROOT = "/memories"
_DONE = Result(remark="Done.")


class Notes(Writer):
    id = "memtrial.agents.notes.Notes"
    prompts = (wording.ANSWER, wording.INGEST, wording.LOOP, _TOOLS)

    def contract(self) -> Contract:
        return replace(super().contract(), features=["append", "memories"])

    def toolbox(self, site: Site, beside: Toolbox | None) -> Toolbox:
        return Notebook()


class Notebook(Toolbox):
    """The files are held in memory, so no path that a model writes can reach the disk."""

    def __init__(self) -> None:
        both = wording.Offer.read(_TOOLS)
        self.writing, self.reading = (replace(both, tools=(tool,)) for tool in both.tools)
        self._files: dict[str, str] = {}

    def reset(self) -> Step:
        self._files = {}
        return Step(None)

    def call(self, tool: str, arguments: dict[str, Any], question: Question | None) -> Step:
        commands: dict[str, Callable[..., Result]] = {"view": self._view}
        if not question:
            commands |= {"create": self._create, "str_replace": self._str_replace, "insert": self._insert}
            commands |= {"delete": self._delete, "rename": self._rename}
        if (command := str(arguments.get("command"))) not in commands:
            return Step(Result(error=f"The command must be one of: {', '.join(commands)}."))
        # Some models fill in every argument of the schema, also those of other commands.
        own = commands[command].__annotations__
        return checked(commands[command], {name: value for name, value in arguments.items() if name in own})

    def stored(self) -> int:
        return len(self._files)

    def memories(self) -> Step:
        lines = ((path, line) for path, text in sorted(self._files.items()) for line in text.splitlines() or [""])
        return Step([f"{path}: {line}" for path, line in lines if line.strip() or not self._files[path].strip()])

    def _view(self, path: str, view_range: list[int] | None = None) -> Result:
        if view_range and len(view_range) != 2:
            raise ToolError("view_range takes the first and the last line.")
        start, end = view_range or (1, -1)
        if (path := _inside(path)) in self._files:
            lines = [f"{n}\t{line}" for n, line in enumerate(self._files[path].splitlines(), 1)]
        else:
            lines = [f"{each} (lines: {len(self._files[each].splitlines())})" for each in self._under(path)]
        return page(list(map(Passage, lines)), start, None if end == -1 else end) if lines else Result(remark="Empty.")

    def _create(self, path: str, file_text: str) -> Result:
        if (path := _inside(path)) not in self._files:
            self._require_free(path)
        self._files[path] = file_text
        return _DONE

    def _str_replace(self, path: str, old_str: str, new_str: str = "") -> Result:
        if (count := self._text(path).count(old_str)) != 1:
            raise ToolError(f"old_str must be in the file exactly once, and is there {count} times.")
        return self._create(path, self._text(path).replace(old_str, new_str))

    def _insert(self, path: str, insert_line: int, insert_text: str) -> Result:
        if not 0 <= insert_line <= len(lines := self._text(path).splitlines()):
            raise ToolError(f"insert_line must be between 0 and {len(lines)}.")
        lines.insert(insert_line, insert_text.removesuffix("\n"))
        return self._create(path, "\n".join(lines) + "\n")

    def _delete(self, path: str) -> Result:
        if (path := _inside(path)) == _ROOT:
            raise ToolError(f"{_ROOT} itself cannot be deleted.")
        for each in self._under(path):
            del self._files[each]
        return _DONE

    def _rename(self, old_path: str, new_path: str) -> Result:
        old, new = _inside(old_path), _inside(new_path)
        self._require_free(new)
        if new.startswith(f"{old}/"):
            raise ToolError("A folder cannot be moved into itself.")
        for each in self._under(old):
            self._files[new + each.removeprefix(old)] = self._files.pop(each)
        return _DONE

    def _text(self, path: str) -> str:
        if (text := self._files.get(_inside(path))) is None:
            raise ToolError(f"There is no file {path}.")
        return text

    def _under(self, path: str) -> list[str]:
        """Return the file at a path, or those in that folder."""
        found = sorted(each for each in self._files if f"{each}/".startswith(f"{path}/"))
        if not found and path != _ROOT:
            raise ToolError(f"There is no file or folder {path}.")
        return found

    def _require_free(self, path: str) -> None:
        if path == _ROOT or any(f"{each}/".startswith(f"{path}/") for each in self._files):
            raise ToolError(f"{path} is there already.")
        if any(path.startswith(f"{each}/") for each in self._files):
            raise ToolError(f"{path} would be inside a file.")


def _inside(path: str) -> str:
    if not f"{(normal := posixpath.normpath(path))}/".startswith(f"{_ROOT}/"):
        raise ToolError(f"A path must be inside {_ROOT}, as {_ROOT}/people.md is.")
    return normal
