"""A connection to an MCP server through the official SDK. Only this file imports the extra `mcp`."""

import asyncio
import json
import logging
import os
import secrets
import threading
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from memtrial.agents.address import STORE, Address
from memtrial.agents.background import Background
from memtrial.agents.toolbox import Result, ranked
from memtrial.io.files import scratch_folder
from memtrial.io.own_code import routed_to
from memtrial.io.secret_options import redact, secrets_in
from memtrial.llm.messages import Tool
from memtrial.records import Passage
from memtrial.workers.host import Invocation
from memtrial.workers.log import Log
from memtrial.workers.process import Link, WorkerError, wait_for
from memtrial.workers.sealed import sealed_variables

_SHOWN = "memtrial-store"  # to the model, in place of a random name that would keep its requests from replaying

logging.getLogger("mcp").addHandler(logging.NullHandler())  # a fault is reported as a status, and once


class Listing(NamedTuple):
    instructions: str
    tools: list[Tool]
    read_only: list[str]


class Connection:
    """A server on a new store, as a worker's transport. Its guest's methods are `open` and `call_tool`."""

    def __init__(self, address: Address, log: Log, link: Link | None) -> None:
        self._address, self._log, self._link = address, log, link
        self._cleanup, self._cancelled = ExitStack(), threading.Event()
        self._home = None if address.url else self._cleanup.enter_context(scratch_folder()).resolve()
        self._own = str(self._home or f"memtrial-{secrets.token_hex(8)}")
        self._shown = f"/{_SHOWN}" if self._home else _SHOWN
        # A password such as `test` is left in results, since hiding it would change what the memory said.
        given = secrets_in([list(address.command), dict(address.values), address.url])
        self._secrets = {each for each in given if not ((word := each.rpartition(" ")[2]).isalpha() or word.isdigit())}
        self._background = Background()
        self._closing = asyncio.Event()
        self._client: Client | None = None

    def call(self, invocation: Invocation, seconds: float) -> Any:
        future = self._background.submit(getattr(self, invocation.method)(*invocation.arguments))
        try:
            wait_for(future, self._cancelled, seconds, self._link.held_up if self._link else float)
        finally:
            future.cancel()
        try:
            return future.result()
        except Exception as error:
            raise WorkerError("system_error", f"failed: {_cause(error)}", lost=True) from None

    def cancel(self) -> None:
        self._cancelled.set()

    def interrupt(self) -> bool:
        return False

    def close(self) -> None:
        with self._cleanup:
            if self._client:
                self._background.submit(self._leave()).result()
            self._background.close()

    async def open(self) -> Listing:
        connected = asyncio.get_running_loop().create_future()
        self._holding = asyncio.create_task(self._hold(connected))
        client: Client = await connected
        tools, cursor = list[types.Tool](), None
        while True:
            listed = await client.list_tools(cursor=cursor)
            tools += listed.tools
            if not (cursor := listed.next_cursor):
                break
        described = ([tool.name, tool.description or "", {"properties": {}, **tool.input_schema}] for tool in tools)
        return Listing(
            self._public(client.instructions or ""),
            [Tool(*json.loads(self._public(json.dumps(each)))) for each in described],
            [tool.name for tool in tools if tool.annotations and tool.annotations.read_only_hint],
        )

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> Result:
        assert self._client
        own = json.loads(json.dumps(arguments).replace(self._shown, json.dumps(self._own)[1:-1]))
        try:
            result = await self._client.call_tool(name, own)
        except (ConnectionClosedError, SessionNotFoundError):
            raise
        except MCPError as error:
            return Result(error=self._public(self._log.redact(str(error))))
        texts = [self._public(text) for text in _texts(result)]
        return (
            Result(error=self._log.redact("\n".join(texts))) if result.is_error else Result(ranked(map(Passage, texts)))
        )

    async def _hold(self, connected: asyncio.Future[Client]) -> None:
        """Keep the client open. The SDK wants it closed by the task that opened it."""
        try:
            async with AsyncExitStack() as stack:
                # The model is given what the server said, whatever its output schema promised.
                client = Client(await self._transport(stack), validate_tool_results=False, cache=None)
                self._client = await stack.enter_async_context(client)
                connected.set_result(client)
                await self._closing.wait()
        except Exception as error:
            if not connected.done():
                connected.set_exception(error)

    async def _leave(self) -> None:
        self._closing.set()
        await self._holding

    async def _transport(self, stack: AsyncExitStack) -> Any:
        address, store = self._address, str(self._home / "store") if self._home else self._own
        values = {name: value.replace(STORE, store) for name, value in address.values.items()}
        if not self._home:
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=values, timeout=None))
            url = address.url.replace(STORE, store)
            return streamable_http_client(url, http_client=http, keep_open_on_network_error=True)
        Path(store).mkdir()
        program, *arguments = (word.replace(STORE, store) for word in address.command)
        variables = sealed_variables(self._home) | {"PYTHON_DOTENV_DISABLED": "1"}  # which looks beside a script
        variables |= routed_to(self._link.address if self._link else None, variables) | values
        reading, writing = os.pipe()
        printing = threading.Thread(target=self._log.follow, args=(os.fdopen(reading, "rb"),), daemon=True)
        printing.start()
        self._cleanup.callback(printing.join, 1)
        parameters = StdioServerParameters(command=program, args=arguments, env=variables, cwd=self._home)
        return stdio_client(parameters, self._cleanup.enter_context(os.fdopen(writing, "w")))

    def _public(self, text: str) -> str:
        return redact(text, self._secrets).replace(self._own, self._shown).encode(errors="replace").decode()


def _texts(result: types.CallToolResult) -> list[str]:
    """Return the text of a result. Images and sound are left out."""
    blocks = (block.resource if isinstance(block, types.EmbeddedResource) else block for block in result.content)
    texts = [text for block in blocks if (text := getattr(block, "text", None) or getattr(block, "uri", None))]
    if not texts and result.structured_content is not None:
        return [json.dumps(result.structured_content, ensure_ascii=False)]
    return list(map(str, texts))


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error.__cause__ or "") or str(error) or type(error).__name__
