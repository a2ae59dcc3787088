# For the experiments: judge=masbench with the model of the published protocol.
defaults:
  - /judge/masbench@_here_
  - _self_
name: masbench
model: gpt-4o-mini
