# mcp-memory-libsql: a knowledge graph in SQLite.
defaults:
  - /agent/mcp@_here_
  - _self_
_target_: memtrial.agents.servers.PinnedServer
environment: mcp_libsql # in conf/environment
program: [mcp-memory-libsql]
env:
  LIBSQL_URL: "file:{store}/memory.db"
