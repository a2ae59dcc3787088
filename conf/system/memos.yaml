defaults:
  - /llm/default@_here_
  - _self_
_target_: memtrial.adapters.memos.MemOS
top_k: 10 # memories, of all speakers together
ingest_timeout: 14400 # seconds per episode
query_timeout: 120 # seconds per question
embedder: text-embedding-3-small
dimensions: 1024 # asked of the embedder; the store takes the size that it gives
batch_size: 2 # turns per call
preferences: true # extract and search these too, as its evaluation does
