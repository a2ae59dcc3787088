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
  - d82619980ccc224772b0e053dafedf1e0497f086335a14f0f4a88ce456c370e0
  joined: true
  claims:
  - source: the header's j_score
    measure: majority
    value: 0.614
    recount: 0.6142857142857143
    holds: true
  - source: the header's count, 946 of 1,540
    measure: majority
    value: 0.6142857142857143
    recount: 0.6142857142857143
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.6134199134199134
    questions: 1540
  counted_wrong:
    score: 0.6134199134199134
    questions: 1540
  notes: []
memtrial_format: 1
