"""Keyword search over turns."""

from collections.abc import Callable, Sequence
from typing import Any

from memtrial.io.text import keywords
from memtrial.parts import Count
from memtrial.records import History, Passage
from memtrial.systems.base import Memory, Recall, best, dated


class BM25(Memory):
    id = "memtrial.systems.bm25.BM25"

    top_k: Count = 10

    def ingest(self, history: History) -> Recall:
        passages = [dated(turn) for turn in history.turns]
        score = keyword_index([passage.text for passage in passages])

        def recall(question: str) -> list[Passage]:
            scores = score(question)
            return best(passages, scores, min(self.top_k, int((scores > 0).sum())))

        return recall


def keyword_index(texts: Sequence[str]) -> Callable[[str], Any]:
    """Return a function that gives a question's BM25 score for each text, rounded so that machines agree."""
    import bm25s
    import numpy

    corpus = [keywords(text) for text in texts]
    index = bm25s.BM25(method="lucene", dtype="float64")
    if searchable := any(corpus):
        index.index(corpus, show_progress=False)

    def score(question: str) -> Any:
        terms = keywords(question)
        return index.get_scores(terms).round(9) if searchable and terms else numpy.zeros(len(texts))

    return score
