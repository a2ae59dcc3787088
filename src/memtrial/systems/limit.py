"""One limit on the size of a context, the same for every system."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import model_validator

from memtrial.parts import Count, Options
from memtrial.records import Passage
from memtrial.text import CHARACTERS_PER_TOKEN


class ContextLimit(Options):
    max_tokens: Count | None = None
    keep: Literal["start", "end"] = "end"

    @model_validator(mode="after")
    def _keep_needs_a_limit(self) -> Self:
        if self.max_tokens is None and self.keep != "end":
            raise ValueError("keep would be ignored without max_tokens")
        return self

    def apply(self, passages: Sequence[Passage]) -> Sequence[Passage]:
        """Whole passages while they fit, then what fits of the next, which no longer counts as evidence."""
        if self.max_tokens is None:
            return passages
        from_end = self.keep == "end"
        room = self.max_tokens * CHARACTERS_PER_TOKEN
        kept = []
        for passage in reversed(passages) if from_end else passages:
            if len(passage.text) > room:
                if room > 0:
                    kept.append(Passage(passage.text[-room:] if from_end else passage.text[:room]))
                break
            kept.append(passage)
            room -= len(passage.text) + 1
        return kept[::-1] if from_end else kept
