"""`system=files`: one dated file for each session, which the model lists, searches and reads."""

import re
from collections.abc import Callable
from typing import Any

from memtrial.adapters.turns import spoken
from memtrial.agents import wording
from memtrial.agents.sessions import sessions
from memtrial.agents.system import ToolUser
from memtrial.agents.toolbox import Result, Toolbox, ToolError, checked, page
from memtrial.records import History, Passage, Question, Turn
from memtrial.workers.routed import Site, Step

_TOOLS = "files.yaml"
_MATCHES_PER_PAGE = 30
_POSSESSIVE = re.compile("['\\N{RIGHT SINGLE QUOTATION MARK}]s$")
_EXCERPT = 600  # characters that a search shows of a longer line


class Files(ToolUser):
    id = "memtrial.agents.files.Files"
    prompts = (wording.ANSWER, wording.LOOP, _TOOLS)

    def toolbox(self, site: Site, beside: Toolbox | None) -> Toolbox:
        return Folder()


class Folder(Toolbox):
    """The files are held in memory, so no path that a model writes can reach the disk."""

    def __init__(self) -> None:
        self.reading = wording.Offer.read(_TOOLS)
        self.reset()

    def reset(self) -> Step:
        self._turns: list[Turn] = []
        self._files: dict[str, list[Turn]] = {}
        return Step(None)

    def append(self, history: History) -> Step:
        self._turns += history.turns  # the last session may go on
        self._files = {_name(n, session): session for n, session in enumerate(sessions(self._turns), 1)}
        return Step(None)

    def call(self, tool: str, arguments: dict[str, Any], question: Question | None) -> Step:
        tools: dict[str, Callable[..., Result]]
        tools = {"list_files": self._list, "search_files": self._search, "read_file": self._read}
        return checked(tools[tool], arguments)

    def _list(self, start: int = 1) -> Result:
        return page([Passage(f"{name} (lines: {len(turns)})") for name, turns in self._files.items()], start)

    def _search(self, query: str, start: int = 1) -> Result:
        # Words and no regular expression, which could take for ever.
        alternatives = [words for part in query.lower().split("|") if (words := _words(part))]
        if not alternatives:
            raise ToolError("The query has no words.")
        matches = []
        for name, turns in self._files.items():
            for number, turn in enumerate(turns, 1):
                lower = (line := spoken(turn)).lower()
                if found := [words for words in alternatives if all(word in lower for word in words)]:
                    shown = _around(line, lower.index(max(found[0], key=len)))
                    matches.append(Passage(f"{name}:{number}: {shown}", (turn.id,) if shown == line else ()))
        return page(matches, start, most=_MATCHES_PER_PAGE)

    def _read(self, path: str, start: int = 1, end: int | None = None) -> Result:
        if not (turns := self._files.get(path.removeprefix("./"))):
            raise ToolError(f"There is no file {path!r}. list_files gives their names.")
        return page([Passage(f"{n}: {spoken(turn)}", (turn.id,)) for n, turn in enumerate(turns, 1)], start, end)


def _name(number: int, session: list[Turn]) -> str:
    return f"{number:03}_{time:%Y-%m-%d}.txt" if (time := session[0].time) else f"{number:03}.txt"


def _words(query: str) -> list[str]:
    # A model searches for "Ada's dentist" where the line is "Ada: My dentist".
    return list(filter(None, (_POSSESSIVE.sub("", word.strip("\"'?!,.")) for word in query.split())))


def _around(line: str, match: int) -> str:
    start = max(0, min(match - _EXCERPT // 2, len(line) - _EXCERPT))
    return "…" * bool(start) + line[start : start + _EXCERPT] + "…" * (start + _EXCERPT < len(line))
