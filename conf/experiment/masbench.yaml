# @package _global_
# MASBench's protocol. For a system that only retrieves, add model=masbench: its answer settings.
defaults:
  - override /dataset: memoryagentbench
  - override /judge: published/masbench
