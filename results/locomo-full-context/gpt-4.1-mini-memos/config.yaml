dataset:
  name: locomo
  _target_: memtrial.datasets.locomo.Locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: full_context
  _target_: memtrial.systems.full_context.FullContext
model:
  name: gpt-4.1-mini
prompt:
  name: memos
  key: online_api.default.answer_prompt_memos
provider:
  base_url: https://openrouter.ai/api/v1
judge:
  name: locomo
  model: gpt-4o-mini
  repeats: 3
stated_tokens:
  prompt_tokens: 37887749
  completion_tokens: 11544
published:
  study: locomo-full-context
  run: gpt-4.1-mini-memos
  sha256: f573c091606b5c7691d7801ef30aada0bc8c54e406e31da3a2f807ab1ffa02e8
memtrial_format: 1
