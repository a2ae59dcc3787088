dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: LangMem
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
  - 2c797b4fe732a7fcd7db58e627de21832134a0177e3753525ecf3314cbf467e4
  joined: true
  claims: []
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.7805194805194805
    questions: 1540
  counted_wrong:
    score: 0.7805194805194805
    questions: 1540
  notes: []
memtrial_format: 1
