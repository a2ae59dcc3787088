defaults:
  - /llm/default@_here_
  - _self_
_target_: memtrial.adapters.graphiti.Graphiti
top_k: 10 # facts and entity summaries together
ingest_timeout: 14400 # seconds per episode
query_timeout: 120 # seconds per question
embedder: text-embedding-3-small
dimensions: 1024 # longer vectors are cut to this
reranker: rrf # or cross_encoder: a call of the model for each candidate, which needs logprobs
