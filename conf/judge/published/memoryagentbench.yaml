# For the experiments: judge=memoryagentbench with the model of the published protocol.
defaults:
  - /judge/memoryagentbench@_here_
  - _self_
name: memoryagentbench
model: gpt-4o
