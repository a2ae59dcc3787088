_target_: memtrial.adapters.http.Http
url: ??? # under which the service has /reset, /ingest and /retrieve
version: null # of the service; with one, what it retrieved is reused until that changes
top_k: 10 # memories
ingest_timeout: 14400 # seconds
query_timeout: 120
