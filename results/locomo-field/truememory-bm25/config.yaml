dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: BM25 of the top 100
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
  - 135992c16bbe92e8b0d5e3c2d86cdf8fa200e629cf72a061eb885492c1a1f268
  joined: true
  claims:
  - source: the header's j_score
    measure: majority
    value: 0.805
    recount: 0.8045454545454546
    holds: true
  - source: the header's count, 1,239 of 1,540
    measure: majority
    value: 0.8045454545454546
    recount: 0.8045454545454546
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.8036796536796538
    questions: 1540
  counted_wrong:
    score: 0.8036796536796538
    questions: 1540
  notes: []
memtrial_format: 1
