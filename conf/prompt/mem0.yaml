# Mem0's variant of the short-answer prompt.
defaults:
  - /pin@pin: evermemos-prompts
  - _self_
key: online_api.default.answer_prompt_mem0
file: null
typical_reply_tokens: 8 # for estimates only
