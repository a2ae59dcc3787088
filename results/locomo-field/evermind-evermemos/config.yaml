dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: EverMemOS
  run_by: EverMind
  method: query
judge:
  name: EverMind's stage5_eval.py
  stated: true
  model: gpt-4o-mini
  repeats: 3
model:
  name: gpt-4.1-mini
imported:
  layouts:
  - EverMind
  sha256:
  - 9e9783e903f30d086c478117686a14267ce525c1011d28a0696d1c2ce0fb398b
  joined: true
  claims: []
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.9244588744588745
    questions: 1540
  counted_wrong:
    score: 0.9244588744588745
    questions: 1540
  notes: []
memtrial_format: 1
