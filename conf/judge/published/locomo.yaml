# For the experiments: judge=locomo with the model of the published protocol.
defaults:
  - /judge/locomo@_here_
  - _self_
name: locomo
model: gpt-4o-mini
