# Asks for seven steps of reasoning, then an answer of any length.
defaults:
  - /pin@pin: evermemos-prompts
  - _self_
key: online_api.default.answer_prompt_cot
file: null
typical_reply_tokens: 700 # for estimates only
