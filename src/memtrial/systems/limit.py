"""One limit on the size of a context, the same for every system."""

import sys
from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import model_validator

from memtrial.io.text import CHARACTERS_PER_TOKEN
from memtrial.parts import Count, Options
from memtrial.records import Passage


class ContextLimit(Options):
    max_tokens: Count | None = None
    max_memories: Count | None = None
    max_memory_tokens: Count | None = None
    keep: Literal["start", "end"] = "end"

    @model_validator(mode="after")
    def _keep_needs_a_limit(self) -> Self:
        if self.max_tokens is None and self.keep != "end":
            raise ValueError("keep would be ignored without max_tokens")
        return self

    def apply(self, passages: Sequence[Passage], *, searched: bool = False) -> Sequence[Passage]:
        """Keep whole passages while they fit, then what fits of the next, which no longer counts as evidence.

        What a search ranked is kept from the best down; anything else from the end that `keep` names.
        `searched` says that the passages are memories and no transcript, although they have no rank.
        """
        if not (self.max_tokens or self.max_memories or self.max_memory_tokens):
            return passages
        order = list(range(len(passages)))
        ranked = all(passage.rank is not None for passage in passages)
        from_end = self.keep == "end" and not ranked
        if ranked:
            order = sorted(order, key=lambda at: passages[at].rank or 0)[: self.max_memories]
        elif searched and self.max_memories:
            order = order[-self.max_memories :] if from_end else order[: self.max_memories]
        limits = (self.max_tokens, self.max_memory_tokens if ranked or searched else None)
        room = min(filter(None, limits), default=sys.maxsize) * CHARACTERS_PER_TOKEN
        kept = {}
        for at in reversed(order) if from_end else order:
            text = passages[at].text
            if len(text) > room:
                if room > 0:
                    kept[at] = Passage(text[-room:] if from_end else text[:room])
                break
            kept[at] = passages[at]
            room -= len(text) + 1
        return [kept[at] for at in sorted(kept)]

    def record(self) -> dict[str, Any]:
        """Empty if there is no limit."""
        return self.model_dump(exclude_none=True, exclude=set() if self.max_tokens else {"keep"})
