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
  - 003fcb15b7bcd6d0deb5fb1ece12256c902ceb6282f6ef7b5287b269b8e795ab
  joined: true
  claims: []
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.8487012987012987
    questions: 1540
  counted_wrong:
    score: 0.8487012987012987
    questions: 1540
  notes:
  - The mean in the header includes rows of category 5, so it is not set against the recount.
  - 'Left out, as LoCoMo''s protocol has it: 2 rows of category 5.'
memtrial_format: 1
