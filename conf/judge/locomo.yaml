# The LLM judge of the published LoCoMo protocol.
defaults:
  - /llm/default@_here_
  - /llm/options@_here_
  - /pin@system_prompt.pin: evermemos-prompts
  - /pin@user_prompt.pin: evermemos-prompts
  - _self_
_target_: memtrial.judges.locomo.LocomoJudge
repeats: 3
system_prompt: {key: llm_judge.system_prompt, file: null} # a file takes the place of the pinned text
user_prompt: {key: llm_judge.user_prompt, file: null}
