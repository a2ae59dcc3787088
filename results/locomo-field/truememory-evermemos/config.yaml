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
  run_by: TrueMemory
  method: query
judge:
  name: TrueMemory's prompt
  stated: true
  model: gpt-4o-mini
  repeats: 3
model:
  name: gpt-4.1-mini
prompt:
  name: TrueMemory's
imported:
  layouts:
  - TrueMemory
  sha256:
  - a78c5ef2c89c8435752f552896ef0b107663bcc04c38031b6ac2bff8c34cf19f
  joined: true
  claims:
  - source: the header's j_score
    measure: majority
    value: 0.945
    recount: 0.9448051948051948
    holds: true
  - source: the header's count, 1,455 of 1,540
    measure: majority
    value: 0.9448051948051948
    recount: 0.9448051948051948
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.9441558441558442
    questions: 1540
  counted_wrong:
    score: 0.9441558441558442
    questions: 1540
  notes: []
memtrial_format: 1
