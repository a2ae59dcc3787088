# MASBench's measures and settings, in prompts of our own.
defaults:
  - /llm/default@_here_
  - /llm/options@_here_
  - _self_
_target_: memtrial.judges.masbench.MasbenchJudge
repeats: 1
batch_size: 10 # answers in one call
fact_batch_size: 1 # the same for Summ. and FC
match_prompt: {file: judge/masbench/match.txt}
facts_prompt: {file: judge/masbench/facts.txt}
recall_prompt: {file: judge/masbench/recall.txt}
