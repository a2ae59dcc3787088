dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: Full context
  run_by: dial481
  method: query
judge:
  name: locomo
  stated: true
  model: gpt-4o-mini
  repeats: 3
model:
  name: gpt-4o-mini
prompt:
  name: cot
imported:
  layouts:
  - eval_results.json
  sha256:
  - 08212320401c65fa9a97f78dd18adfb1d527137ec9f04b1b518420aa8e651bfe
  joined: true
  claims:
  - source: the header's accuracy
    measure: mean
    value: 0.7989177489177489
    recount: 0.7989177489177489
    holds: true
  - source: the header's mean_accuracy
    measure: mean
    value: 0.7989177489177489
    recount: 0.7989177489177489
    holds: true
  - source: the header's count, 1,231 of 1,540
    measure: majority
    value: 0.7993506493506494
    recount: 0.7993506493506494
    holds: true
  - source: the header's majority_vote_accuracy
    measure: majority
    value: 0.7993506493506494
    recount: 0.7993506493506494
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.7989177489177489
    questions: 1540
  counted_wrong:
    score: 0.7989177489177489
    questions: 1540
  notes: []
memtrial_format: 1
