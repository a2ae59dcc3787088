defaults:
  - /pin@system_prompt.pin: evermemos-prompts
  - /pin@user_prompt.pin: evermemos-prompts
  - _self_
_target_: memtrial.judges.locomo.LocomoJudge
model: gpt-4o-mini
repeats: 3
system_prompt: {key: llm_judge.system_prompt, file: null} # a file takes the place of the pinned text
user_prompt: {key: llm_judge.user_prompt, file: null}
temperature: 0 # null sends none, as reasoning models require
max_tokens: null
max_completion_tokens: null # the same limit, as OpenAI's reasoning models spell it
price: # dollars a million tokens; null takes the list price, where one is known
  input: null
  cached: null
  output: null
  longest_output: null # tokens
