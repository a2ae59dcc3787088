dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: MIRIX
  run_by: MIRIX
  method: query
judge:
  name: MIRIX's llm_judge.py
  stated: true
  model: gpt-4o-mini
  repeats: 1
model:
  name: gpt-4.1-mini
prompt:
  name: the agent's own
imported:
  layouts:
  - MIRIX
  sha256:
  - 610558f09cae3ae1e9230f9c3f15f03b11065dd22f96bc83740f8bf5e9d0f060
  joined: true
  claims: []
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.8396103896103896
    questions: 1540
  counted_wrong:
    score: 0.8396103896103896
    questions: 1540
  notes:
  - The mean in the header includes rows of category 5, so it is not set against the recount.
  - 'Left out, as LoCoMo''s protocol has it: 2 rows of category 5.'
memtrial_format: 1
