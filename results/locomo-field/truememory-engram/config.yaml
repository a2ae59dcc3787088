dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: Engram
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
  - a861c026ad18496f8f2fc41d463869ce2346ddbce03482f7342c4e59bfb271ba
  joined: true
  claims:
  - source: the header's j_score
    measure: majority
    value: 0.845
    recount: 0.8454545454545455
    holds: true
  - source: the header's count, 1,302 of 1,540
    measure: majority
    value: 0.8454545454545455
    recount: 0.8454545454545455
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.8448051948051948
    questions: 1540
  counted_wrong:
    score: 0.8448051948051948
    questions: 1540
  notes: []
memtrial_format: 1
