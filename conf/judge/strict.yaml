# A judge that wants the gold's facts, and not only its topic. The prompt is our own, and suits any short-answer dataset.
defaults:
  - /llm/default@_here_
  - /llm/options@_here_
  - _self_
_target_: memtrial.judges.locomo.LocomoJudge
repeats: 3
system_prompt: {file: judge/strict/system.txt}
user_prompt: {file: judge/strict/user.txt}
