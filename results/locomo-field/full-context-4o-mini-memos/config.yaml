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
  name: memos
imported:
  layouts:
  - eval_results.json
  sha256:
  - 1c55eb0ee66f9eb784c222ec54492cc39702652baa4e6c66b7fb89a7bb8a3d8f
  joined: true
  claims:
  - source: the header's accuracy
    measure: mean
    value: 0.7428571428571429
    recount: 0.7428571428571429
    holds: true
  - source: the header's mean_accuracy
    measure: mean
    value: 0.7428571428571429
    recount: 0.7428571428571429
    holds: true
  - source: the header's count, 1,145 of 1,540
    measure: majority
    value: 0.7435064935064936
    recount: 0.7435064935064936
    holds: true
  - source: the header's majority_vote_accuracy
    measure: majority
    value: 0.7435064935064936
    recount: 0.7435064935064936
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.7428571428571429
    questions: 1540
  counted_wrong:
    score: 0.7428571428571429
    questions: 1540
  notes: []
memtrial_format: 1
