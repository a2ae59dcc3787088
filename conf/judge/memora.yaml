# Memora's score, which punishes outdated facts. The prompt is our own, so it needs no download.
defaults:
  - /llm/default@_here_
  - /llm/options@_here_
  - _self_
_target_: memtrial.judges.memora.MemoraJudge
repeats: 1 # verdicts on each answer
also: [] # more models with the judge's provider and options; each check then goes by the majority
system_prompt: {file: judge/memora/system.txt}
user_prompt: {file: judge/memora/user.txt}
