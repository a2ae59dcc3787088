"""The tools of an MCP server. No server can be reset, so each episode has a new one, on a new store."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any

from memtrial.agents.address import Address
from memtrial.agents.connection import Connection, Listing
from memtrial.agents.toolbox import Toolbox
from memtrial.agents.wording import Offer
from memtrial.errors import UsageError
from memtrial.llm.messages import Origin
from memtrial.outside.contract import Contract
from memtrial.records import Question
from memtrial.workers.host import HOST
from memtrial.workers.process import WorkerError
from memtrial.workers.routed import Site, Step, Worker


class ServerTools(Toolbox):
    def __init__(self, address: Address, read_tools: Sequence[str] | None, contract: Contract, site: Site) -> None:
        self._address, self._read_tools, self._contract, self._site = address, read_tools, contract, site
        self._cleanup = ExitStack()
        self._worker: Worker | None = None
        try:
            self.opening = self._open()
        except BaseException as error:
            self.close()
            if isinstance(error, WorkerError) and error.status.startswith("system_"):
                site.failed = True
                raise UsageError(f"Cannot use the MCP server of system={contract.name}: {error}.") from None
            raise

    def reset(self) -> Step:
        if not self._used:
            return Step(None)
        self.close()
        return self._open()

    def call(self, tool: str, arguments: dict[str, Any], question: Question | None) -> Step:
        assert self._worker
        contract, self._used = self._contract, True
        step = self._worker.call(
            HOST,
            "call_tool",
            self._names[tool],
            arguments,
            label=f"the tool {self._names[tool]}",
            seconds=contract.query_timeout if question else contract.ingest_timeout,
            origin=Origin("query", question.id) if question else Origin("ingest"),
            beside_others=bool(question) and contract.concurrency > 1,
        )
        self._writes += not question and tool in self._writing and step.value.error is None
        return step

    def stored(self) -> int:
        return self._writes

    def cancel(self) -> None:
        if self._worker:
            self._worker.cancel()

    def close(self) -> None:
        self._cleanup.close()

    def _open(self) -> Step:
        self._used, self._writes = True, 0
        started = self._site.worker(lambda log, link: closing(Connection(self._address, log, link)))
        self._worker = self._cleanup.enter_context(started)
        step = self._worker.call(HOST, "open", label="connecting", seconds=self._contract.ingest_timeout)
        self._offer(step.value)
        self._used = False
        return step

    def _offer(self, listing: Listing) -> None:
        names = [tool.name for tool in listing.tools]
        reads = listing.read_only if self._read_tools is None else self._read_tools
        there = f"Its tools are: {', '.join(names) or 'none'}."
        if unknown := [name for name in reads if name not in names]:
            raise UsageError(f"system.read_tools: the server has no tool {unknown[0]}. {there}")
        if not reads:
            raise UsageError(
                "The server marks no tool as read-only, and a question must not change the store. "
                f"Name those that only read, with system.read_tools=[NAME,…]. {there}"
            )
        # MCP allows names that providers refuse, such as memory.search.
        offered = {name: re.sub(r"[^a-zA-Z0-9_-]", "_", name)[-64:] for name in names}
        self._names = {shown: name for name, shown in offered.items()}
        if len(self._names) < len(names):
            raise UsageError(f"Two tools of the server would have one name for the model. {there}")
        tools = {tool.name: tool._replace(name=offered[tool.name]) for tool in listing.tools}
        self.writing = Offer(tuple(tools.values()), listing.instructions)
        self.reading = Offer(tuple(tools[name] for name in names if name in reads), listing.instructions)
        self._writing = {offered[name] for name in names if name not in reads} or set(self._names)
