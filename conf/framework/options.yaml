# The options of every agent framework. It answers with the run's `model`.
chunk_tokens: 4096
chunk_overlap: 200
ingest_timeout: 14400 # seconds
query_timeout: 600
