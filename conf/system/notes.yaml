# Files that the run's model keeps itself, with the six commands of Anthropic's memory tool.
_target_: memtrial.agents.notes.Notes
max_steps: 10 # replies with tool calls, for each question
max_ingest_steps: 20 # the same for each session
