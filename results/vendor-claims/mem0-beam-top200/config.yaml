dataset:
  name: beam
  full_size: null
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
  - e0a3578d501d29a0dec9e13218945611e61e2d859a8a4aca2d4beaf4a71d78f3
  joined: false
  claims:
  - source: the header's accuracy
    measure: pass_rate
    value: 0.505
    recount: 0.505
    holds: true
  - source: the header's count, 101 of 200
    measure: pass_rate
    value: 0.505
    recount: 0.505
    holds: true
  - source: the header's avg_score
    measure: mean
    value: 0.4860235
    recount: 0.4860235
    holds: true
  - source: Mem0's README, April and May 2026
    measure: pass_rate
    value: 0.505
    recount: 0.505
    holds: true
  - source: Mem0's README, April and May 2026
    measure: mean
    value: 0.486
    recount: 0.4860235
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.4860235
    questions: 200
  counted_wrong:
    score: 0.4860235
    questions: 200
  notes:
  - 'No copy of this size of BEAM is pinned (give one with dataset.path=FOLDER). So these were not checked: which questions are missing, whether a question or gold was altered, the file''s own categories and episodes, and duplicates among rows with no id.'
memtrial_format: 1
