# The reference memory server of MCP: a knowledge graph in one file.
defaults:
  - /agent/mcp@_here_
  - _self_
_target_: memtrial.agents.servers.PinnedServer
environment: mcp_memory # in conf/environment
program: [mcp-server-memory]
env:
  MEMORY_FILE_PATH: "{store}/memory.jsonl"
