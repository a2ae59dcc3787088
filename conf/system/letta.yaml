_target_: memtrial.adapters.letta.Letta
name: letta_archive # what tables call it: one search of Letta's archival memory, without its agent
top_k: 10 # passages
ingest_timeout: 14400 # seconds per episode
query_timeout: 120 # seconds per question
url: null # a running server, with LETTA_API_KEY if it asks for one; null starts one
embedder: text-embedding-3-small
dimensions: 1536 # has no effect: the size of the embedder's vectors is measured
chunk_tokens: 4096 # a passage is one session, cut if it is longer than this
