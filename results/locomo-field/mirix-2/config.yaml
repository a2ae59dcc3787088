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
  - f851aa39ff07cdb484c5e9fad68f8d39bbccb6af3bb19245809c449fb643c349
  joined: true
  claims:
  - source: the header's overall_avg_llm_score
    measure: mean
    value: 0.8733766233766234
    recount: 0.8733766233766234
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.8733766233766234
    questions: 1540
  counted_wrong:
    score: 0.8733766233766234
    questions: 1540
  notes: []
memtrial_format: 1
