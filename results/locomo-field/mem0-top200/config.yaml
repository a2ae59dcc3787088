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
  cutoff: top_200
  run_by: Mem0
  method: query
judge:
  name: as stored
  stated: false
  model: gpt-5
  repeats: 1
model:
  name: gpt-5
imported:
  layouts:
  - Mem0
  sha256:
  - 36338fa6c1ca38bcf9e3fc33a5cbc3b6e53bdc4bafaeeaee0947cf13b5527911
  joined: true
  claims:
  - source: the header's accuracy
    measure: mean
    value: 0.9155844155844156
    recount: 0.9155844155844156
    holds: true
  - source: the header's count, 1,410 of 1,540
    measure: mean
    value: 0.9155844155844156
    recount: 0.9155844155844156
    holds: true
  - source: the header's avg_score
    measure: mean
    value: 0.9155844155844156
    recount: 0.9155844155844156
    holds: true
  - source: Mem0's README, April 2026
    measure: mean
    value: 0.916
    recount: 0.9155844155844156
    holds: true
  - source: Mem0's README, May 2026
    measure: mean
    value: 0.925
    recount: 0.9155844155844156
    holds: false
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 1
    unknown: 0
  set_apart:
    score: 0.9161793372319688
    questions: 1539
  counted_wrong:
    score: 0.9155844155844156
    questions: 1540
  notes:
  - The header lists 156 questions under merged_from_questions, a field that it does not explain. They include 130 of the 130 that did not pass.
  - The commit that raised the README's figure in May 2026 changed no result file, and holds no run that gives it.
memtrial_format: 1
