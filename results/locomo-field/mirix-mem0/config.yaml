dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: Mem0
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
  name: ANSWER_PROMPT
imported:
  layouts:
  - Memobase
  sha256:
  - 9b14f5752a7ea0e0d9c392abccf6f9e3c4ddb8c75d76cf3b99deea30aaee259c
  joined: true
  claims: []
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.6246753246753247
    questions: 1540
  counted_wrong:
    score: 0.6246753246753247
    questions: 1540
  notes: []
memtrial_format: 1
