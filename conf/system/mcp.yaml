# Any MCP server. {store} must be in one of these four, and stands for the episode's own folder or namespace.
defaults:
  - /agent/mcp@_here_
  - _self_
_target_: memtrial.agents.servers.OwnServer
command: null # that starts it over stdio, such as [python, server.py, "{store}"]
env: {} # its variables
url: null # or its address, for streamable HTTP
headers: {}
