# Basic Memory: Markdown notes, with its full-text search and no embeddings.
defaults:
  - /agent/mcp@_here_
  - _self_
_target_: memtrial.agents.servers.PinnedServer
environment: basic_memory # in conf/environment
oldest_python: "3.12"
program: [basic-memory, mcp, --project, main]
env:
  BASIC_MEMORY_HOME: "{store}/main"
  BASIC_MEMORY_PROJECT_ROOT: "{store}"
  BASIC_MEMORY_SEMANTIC_SEARCH_ENABLED: "false"
  BASIC_MEMORY_FORCE_LOCAL: "true"
  BASIC_MEMORY_AUTO_UPDATE: "false"
  BASIC_MEMORY_NO_PROMOS: "1" # and no analytics
  FASTMCP_CHECK_FOR_UPDATES: "off"
