# The options of every MCP server.
max_steps: 10 # replies with tool calls, for each question
max_ingest_steps: 20 # the same for each session
read_tools: null # the tools that a question may call; by default, those that the server marks as read-only
ingest_timeout: 600 # seconds to start, and for each tool call of the ingestion
query_timeout: 120 # seconds for each tool call of a question
