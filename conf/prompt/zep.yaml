# Zep's prompt: no limit on length, and stress on event times.
defaults:
  - /pin@pin: evermemos-prompts
  - _self_
key: online_api.default.answer_prompt_zep
file: null
typical_reply_tokens: 50 # for estimates only
