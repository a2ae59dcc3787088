# @package _global_
# The benchmark's own protocol: every episode, an instruction around each question, and its own scoring.
defaults:
  - override /dataset: memoryagentbench
  - override /prompt: bare
  - override /judge: published/memoryagentbench

dataset:
  episodes_per_subtask: null
  instructions: long_context_agent
