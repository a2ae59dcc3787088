dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: Full context
  run_by: MIRIX
  method: query
judge:
  name: MIRIX's llm_judge.py
  stated: true
  model: gpt-4o-mini
  repeats: 1
prompt:
  name: PROMPT of rag.py
imported:
  layouts:
  - Memobase
  sha256:
  - 4730ee3fd81b91c5e1823f8fdea4c73e984b1c96b5d15b0d84f78bbf92d51062
  joined: true
  claims: []
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.8798701298701299
    questions: 1540
  counted_wrong:
    score: 0.8798701298701299
    questions: 1540
  notes: []
memtrial_format: 1
