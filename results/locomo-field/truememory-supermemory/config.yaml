dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: Supermemory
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
  - 91f503f9ad1d6c6b6e21c25161eebd5d8c5c9e1c1c95acb62d3dd4c7dec575cd
  joined: true
  claims:
  - source: the header's j_score
    measure: majority
    value: 0.654
    recount: 0.6538961038961039
    holds: true
  - source: the header's count, 1,007 of 1,540
    measure: majority
    value: 0.6538961038961039
    recount: 0.6538961038961039
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.6564935064935065
    questions: 1540
  counted_wrong:
    score: 0.6564935064935065
    questions: 1540
  notes: []
memtrial_format: 1
