# The defaults are offline: nothing is spent unless a paid model or judge is named.
defaults:
  - _self_
  - dataset: synthetic
  - system: full_context
  - model: extractive
  - prompt: plain
  - judge: lexical
  - provider: openai
  - experiment: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

trial: 0 # another number repeats the whole run with fresh replies
searches: null # lets the model search the system up to so many times, with queries of its own
context:
  max_tokens: null # cuts every system's context to this size, at four characters per token
  max_memories: null # the most passages that any search may give
  max_memory_tokens: null # the same in tokens; unlike max_tokens, it leaves full context whole
  keep: end # the end of a transcript that is kept: end or start; a search keeps its best
metrics: {} # NAME: module.function; each scores every answer beside the judge, and is a column
race: null # a run folder or REV:RUN; stop once it is settled whether this run scores above or below it
shard: 0 # which part of the episodes to run, from 0
shards: 1 # how many parts there are

# These change how a run goes, never what it finds. No hash holds them.
out: null # by default a folder under outputs/, named for the settings
concurrency: 16 # calls in flight
budget: null # dollars of new spending
allow_failed: 0 # failed questions that still exit 0
fresh: null # by default your code and a service run every time, and a bundled product is reused; true or false forces either

hydra:
  output_subdir: null
