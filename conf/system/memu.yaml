defaults:
  - /llm/default@_here_
  - _self_
_target_: memtrial.adapters.memu.MemU
top_k: 10 # items and category summaries together
ingest_timeout: 14400 # seconds per episode
query_timeout: 120 # seconds per question
embedder: text-embedding-3-small
