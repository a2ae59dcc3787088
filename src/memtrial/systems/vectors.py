"""Search by meaning, whatever makes the vectors."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import accumulate, chain
from typing import Any

from memtrial.errors import IncompleteError
from memtrial.io.files import sha256_of_text
from memtrial.io.paths import cache_folder
from memtrial.records import History, Passage
from memtrial.systems.base import Recall, best, dated
from memtrial.systems.bm25 import keyword_index

Embed = Callable[[Sequence[str]], Sequence[Any]]
Split = Callable[[str], list[str]]
_TIE = 5e-6  # processors differ in the seventh decimal of a cosine, which must not decide the last place
_TEXTS_A_BATCH, _CHARACTERS_A_BATCH = 256, 400_000  # within OpenAI's 2,048 inputs and 300,000 tokens a request


def cached(embed: Embed, identity: object) -> Embed:
    """Return an `embed` that embeds each text once for an identity, and stores it before it is used."""

    def vectors(texts: Sequence[str]) -> list[Any]:
        import numpy

        keys = {text: sha256_of_text(json.dumps([identity, text])) for text in texts}
        cache_folder().mkdir(parents=True, exist_ok=True)
        path = cache_folder() / "vectors.sqlite"
        try:
            with closing(sqlite3.connect(path, timeout=60)) as db:
                db.execute("PRAGMA synchronous = OFF")  # a commit for each question
                db.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB NOT NULL)")
                find = "SELECT vector FROM vectors WHERE key = ?"
                found = {text: row[0] for text, key in keys.items() for row in db.execute(find, (key,))}
                for batch in _batches([text for text in keys if text not in found]):
                    found |= {t: numpy.asarray(v, "<f4").tobytes() for t, v in zip(batch, embed(batch), strict=True)}
                    with db:
                        db.executemany(
                            "INSERT OR IGNORE INTO vectors VALUES (?, ?)", [(keys[t], found[t]) for t in batch]
                        )
        except sqlite3.Error as error:
            raise IncompleteError(f"Cannot use {path}: {error}. Free some space, or delete it if damaged.") from None
        return [numpy.frombuffer(found[text], "<f4") for text in texts]

    return vectors


def search(history: History, embed: Embed, split: Split, top_k: int, keyword_weight: float) -> Recall:
    """Index the turns. `split` cuts one that the embedder would not read to its end, and its best piece counts."""
    passages = [dated(turn) for turn in history.turns if turn.text.strip()]
    if not passages:
        return lambda question: ()
    score = _scorer([passage.text for passage in passages], embed, split, keyword_weight)

    def recall(question: str) -> list[Passage]:
        scores = score(question)
        last_place = sorted(scores.tolist())[-top_k:][0]
        scores[abs(scores - last_place) < _TIE] = last_place
        return best(passages, scores, top_k)

    return recall


def _scorer(texts: Sequence[str], embed: Embed, split: Split, keyword_weight: float) -> Callable[[str], Any]:
    """Return a mix of cosine similarity and BM25, each scaled to run from 0 to 1 over the texts."""
    import numpy

    def units(texts: Sequence[str]) -> Any:
        vectors = numpy.array(embed(texts), dtype="float64")
        return vectors / numpy.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)

    def scaled(scores: Any) -> Any:
        return (scores - scores.min()) / (numpy.ptp(scores) or 1)

    pieces = list(map(split, texts))
    matrix, firsts = units(list(chain(*pieces))), [0, *accumulate(map(len, pieces[:-1]))]
    keywords = keyword_index(texts) if keyword_weight else None

    def score(question: str) -> Any:
        # Summed row by row: a matrix product can give two equal rows different last digits.
        meaning = scaled(numpy.maximum.reduceat((matrix * units([question])).sum(axis=1), firsts))
        return (1 - keyword_weight) * meaning + keyword_weight * scaled(keywords(question)) if keywords else meaning

    return score


def _batches(texts: list[str]) -> list[list[str]]:
    batches: list[list[str]] = []
    for text in texts:
        if (
            not batches
            or len(batches[-1]) == _TEXTS_A_BATCH
            or sum(map(len, [*batches[-1], text])) > _CHARACTERS_A_BATCH
        ):
            batches.append([])
        batches[-1].append(text)
    return batches
