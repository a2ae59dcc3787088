"""Starts Letta's server in its own environment. Arguments: host, port."""

import asyncio
import sys


async def create_tables() -> None:
    """The wheel has no migrations, so the tables come from its models."""
    from letta.orm import Base
    from letta.server.db import engine

    async with engine.begin() as connection:
        await connection.run_sync(Base.metadata.create_all)
    await engine.dispose()


def main(host: str, port: str) -> None:
    import nltk
    import uvicorn
    from letta.server.rest_api.app import app

    asyncio.run(create_tables())
    nltk.download = lambda *names, **options: True  # at start-up it would fetch data that only file uploads use
    uvicorn.run(app, host=host, port=int(port))


if __name__ == "__main__":
    main(*sys.argv[1:])
