"""Starts MemOS's server in its own environment. Arguments: host, port, the database's URI, a file for its errors."""

import json
import logging
import sys
from contextlib import closing
from typing import Any


def split_without_download() -> None:
    """Its splitter of long messages would fetch GPT-2's tokenizer, and no setting names another."""
    import chonkie

    splitter = chonkie.SentenceChunker

    def by_characters(tokenizer: str, chunk_size: int, chunk_overlap: int, **options: Any) -> Any:
        return splitter("character", chunk_size=4 * chunk_size, chunk_overlap=4 * chunk_overlap, **options)

    chonkie.SentenceChunker = by_characters


def read_vectors_as_lists(uri: str) -> None:
    """Its PostgreSQL store leaves them as text, which fails every search."""
    import psycopg2.extensions as types

    with closing(types.connection(uri)) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT 'vector'::regtype::oid")
        types.register_type(types.new_type(cursor.fetchone(), "VECTOR", lambda text, _: text and json.loads(text)))


def log_errors(file: str) -> None:
    """But for its reader's: a model's unreadable reply is the product's own loss, and the router sees a failed call."""
    handler = logging.FileHandler(file, encoding="utf-8")
    handler.setLevel(logging.ERROR)
    handler.addFilter(lambda record: not record.name.startswith("memos.mem_reader"))
    logging.getLogger().addHandler(handler)


def main(host: str, port: str, uri: str, errors: str) -> None:
    split_without_download()
    read_vectors_as_lists(uri)

    import uvicorn
    from memos.api.server_api import app

    log_errors(errors)
    uvicorn.run(app, host=host, port=int(port), log_config=None)


if __name__ == "__main__":
    main(*sys.argv[1:])
