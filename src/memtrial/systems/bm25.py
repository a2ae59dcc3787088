"""Keyword search over turns."""

from memtrial.parts import Count
from memtrial.records import History, Passage
from memtrial.systems.base import Memory, Recall, dated
from memtrial.text import keywords


class BM25(Memory):
    top_k: Count = 10

    def ingest(self, history: History) -> Recall:
        import bm25s
        import numpy

        passages = [dated(turn) for turn in history.turns]
        corpus = [keywords(passage.text) for passage in passages]
        if not any(corpus):
            return lambda question: ()
        index = bm25s.BM25(method="lucene", dtype="float64")
        index.index(corpus, show_progress=False)

        def recall(question: str) -> list[Passage]:
            if not (terms := keywords(question)):
                return []
            # Rounded and sorted stably, so that ties go to the later turn on every machine.
            scores = index.get_scores(terms).round(9)
            best = numpy.argsort(scores, kind="stable")[-self.top_k :]
            return [passages[position] for position in sorted(best) if scores[position] > 0]

        return recall
