defaults:
  - /framework/options@_here_
  - _self_
_target_: memtrial.adapters.openai_agents.OpenAIAgents
window: 8192 # tokens of the latest messages that the model sees
