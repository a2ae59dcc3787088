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
  name: cot
  key: online_api.default.answer_prompt_cot
provider:
  base_url: https://openrouter.ai/api/v1
judge:
  name: locomo
  model: gpt-4o-mini
  repeats: 3
stated_tokens:
  prompt_tokens: 38354836
  completion_tokens: 1321112
published:
  study: locomo-full-context
  run: gpt-4.1-mini-cot
  sha256: 7fa10ba1d8976bdc215172f9d4e1840c015644b28e8e97de840b690051e354f3
memtrial_format: 1
