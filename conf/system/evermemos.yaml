defaults:
  - /llm/default@_here_
  - _self_
_target_: memtrial.adapters.evermemos.EverMemOS
top_k: 10 # episodes: its narratives of a stretch of talk
ingest_timeout: 14400 # seconds per episode
query_timeout: 120 # seconds per question
embedder: text-embedding-3-small
dimensions: 1024 # longer vectors are cut to this
batch_size: 50 # turns per call
search: llm_multiround # or hybrid, vector or keyword, which call no model to search
