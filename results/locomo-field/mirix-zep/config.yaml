dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: Zep
  run_by: MIRIX
  method: query
judge:
  name: MIRIX's llm_judge.py
  stated: true
  model: gpt-4o-mini
  repeats: 1
prompt:
  name: ANSWER_PROMPT_ZEP
imported:
  layouts:
  - Memobase
  sha256:
  - 38e0a4559ae21b365e1540af743bdbc642f5010bcfd90ae1bf897ff6604f1e98
  joined: true
  claims: []
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.4909090909090909
    questions: 1540
  counted_wrong:
    score: 0.4909090909090909
    questions: 1540
  notes: []
memtrial_format: 1
