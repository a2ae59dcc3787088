defaults:
  - /framework/options@_here_
  - _self_
_target_: memtrial.adapters.langgraph.LangGraph
embedder: text-embedding-3-small
top_k: 3 # chunks from the store
window: null # tokens of the latest messages that the model sees too; null is the store only
