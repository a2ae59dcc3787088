"""A small MCP memory server, which keeps lines of text in a folder: `python notebook_server.py FOLDER`."""

import sys
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("notebook", instructions="Keep one dated fact on each line.")
notebook = Path(sys.argv[1], "notebook.txt")
notebook.touch()


@server.tool()
def remember(text: str) -> str:
    """Add lines to the notebook."""
    notebook.write_text(notebook.read_text("utf-8") + text + "\n", "utf-8")
    return "Stored."


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def recall(query: str) -> list[str]:
    """Return the last ten lines that hold a word."""
    return [line for line in notebook.read_text("utf-8").splitlines() if query.lower() in line.lower()][-10:]


server.run()
