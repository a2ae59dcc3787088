# Asks for an answer of five or six words.
defaults:
  - /pin@pin: evermemos-prompts
  - _self_
key: online_api.default.answer_prompt_memos
file: null
typical_reply_tokens: 8 # for estimates only
