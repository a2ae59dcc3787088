# Memora's score with its authors' prompts. Their file is read, and never run.
defaults:
  - memora
  - _self_
system_prompt:
  file: null
  key: _evaluate_with_single_judge.system_prompt
  pin: &source
    url: https://raw.githubusercontent.com/geniesinc/Memora/a6493188efc836d6511ed5e4163fe3ba87da30ff/evals/agent_eval/memory_to_answer.py
    sha256: 119adf7811c2fc92f4922b1a72c6989c0a5f83350e76366b88dff137e47b4c4f
user_prompt: {file: null, key: _evaluate_with_single_judge.user_prompt, pin: *source}
