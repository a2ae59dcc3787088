# @package _global_
# MASBench's study: its fifteen rows, each a file in conf/masbench_row, on all four splits.
defaults:
  - override /dataset: memoryagentbench
  - override /model: masbench
  - override /judge: published/masbench

hydra:
  sweeper:
    params:
      +masbench_row: glob(*)
