# As `dense`, with embeddings from the run's provider.
_target_: memtrial.outside.dense_api.DenseApi
embedder: text-embedding-3-small
top_k: 10 # turns
keyword_weight: 0 # BM25's share of the score
