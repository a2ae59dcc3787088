# One dated file for each session, which the run's model lists, searches and reads.
_target_: memtrial.agents.files.Files
max_steps: 10 # replies with tool calls, for each question
