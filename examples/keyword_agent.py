"""A whole memory system. It inherits from nothing, and any method may be async.

memtrial run system=custom system._target_=examples.keyword_agent.KeywordAgent +system.keep=2
"""

import re


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower()))


class KeywordAgent:
    def __init__(self, keep: int = 1) -> None:
        self.keep = keep
        self.lines: list[str] = []

    def reset(self) -> None:
        self.lines = []

    def ingest(self, context: str) -> None:
        self.lines += context.splitlines()

    def retrieve(self, question: str) -> list[str]:
        """With only this method, or with system.method=retrieve, memtrial's model writes the answer."""
        wanted = words(question)
        return sorted(self.lines, key=lambda line: len(wanted & words(line)))[-self.keep :]

    def query(self, question: str) -> str:
        return "\n".join(self.retrieve(question))
