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
  name: gpt-4o-mini
prompt:
  name: cot
  key: online_api.default.answer_prompt_cot
provider:
  base_url: https://openrouter.ai/api/v1
judge:
  name: locomo
  model: gpt-4o-mini
  repeats: 3
stated_tokens:
  prompt_tokens: 38354838
  completion_tokens: 845277
published:
  study: locomo-full-context
  run: gpt-4o-mini-cot
  sha256: 08212320401c65fa9a97f78dd18adfb1d527137ec9f04b1b518420aa8e651bfe
memtrial_format: 1
