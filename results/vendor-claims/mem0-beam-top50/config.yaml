dataset:
  name: beam
  full_size: null
system:
  name: Mem0
  cutoff: top_50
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
  - fb8413c26921bf751e0ab22813a9c9a2c2cfe86660dba220a55489b02ce0aa5a
  joined: false
  claims:
  - source: the header's accuracy
    measure: pass_rate
    value: 0.455
    recount: 0.455
    holds: true
  - source: the header's count, 91 of 200
    measure: pass_rate
    value: 0.455
    recount: 0.455
    holds: true
  - source: the header's avg_score
    measure: mean
    value: 0.4129505
    recount: 0.41295050000000005
    holds: true
  - source: Mem0's README, April and May 2026
    measure: pass_rate
    value: 0.455
    recount: 0.455
    holds: true
  - source: Mem0's README, April and May 2026
    measure: mean
    value: 0.413
    recount: 0.41295050000000005
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.41295050000000005
    questions: 200
  counted_wrong:
    score: 0.41295050000000005
    questions: 200
  notes:
  - 'No copy of this size of BEAM is pinned (give one with dataset.path=FOLDER). So these were not checked: which questions are missing, whether a question or gold was altered, the file''s own categories and episodes, and duplicates among rows with no id.'
memtrial_format: 1
