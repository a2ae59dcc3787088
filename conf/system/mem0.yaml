defaults:
  - /llm/default@_here_
  - _self_
_target_: memtrial.adapters.mem0.Mem0
top_k: 10 # memories
ingest_timeout: 14400 # seconds per episode
query_timeout: 120 # seconds per question
embedder: text-embedding-3-small
dimensions: 1536 # has no effect: the size of the embedder's vectors is measured
batch_size: 1 # turns per call
as_shipped: true # with its keyword and entity matching; false searches by vector alone
