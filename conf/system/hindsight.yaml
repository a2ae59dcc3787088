defaults:
  - /llm/default@_here_
  - _self_
_target_: memtrial.adapters.hindsight.Hindsight
top_k: 10 # facts
ingest_timeout: 14400 # seconds per episode
query_timeout: 120 # seconds per question
url: null # a running server, with HINDSIGHT_API_KEY if it asks for one; null starts one
embedder: text-embedding-3-small
observations: false # true also has it merge facts into observations, with more calls
as_shipped: true # with its reranker, and its maker's date, budget and context; false leaves all four out
reranker: hindsight-ai/hs-rerank-1 # a cross-encoder on Hugging Face that has onnx/model.onnx
