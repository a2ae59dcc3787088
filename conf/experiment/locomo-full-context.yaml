# @package _global_
# The published grid: two models by two prompts, with the whole conversation as context.
defaults:
  - override /dataset: locomo
  - override /system: full_context
  - override /judge: published/locomo

hydra:
  sweeper:
    params:
      model: gpt-4o-mini,gpt-4.1-mini
      prompt: memos,cot
