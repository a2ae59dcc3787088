# A service that speaks the Add/Search contract of the Agent Memory Leaderboard. Its key, if any, is MEMORY_API_KEY.
_target_: memtrial.adapters.add_search.AddSearch
url: ??? # such as http://127.0.0.1:8080
version: null # of the service; with one, what it retrieved is reused until that changes
top_k: 10 # memories to retrieve
ingest_timeout: 14400 # seconds per episode
query_timeout: 120 # seconds per question
batch_size: 20 # messages per call, all of one session
as_leaderboard: true # also splits at 2,000 words, and asks for 100 results, of which top_k are kept
add_route: /add # the path that stores messages
search_route: /search # the path that searches
health_route: /health # the path that is tried first; null if it has none
