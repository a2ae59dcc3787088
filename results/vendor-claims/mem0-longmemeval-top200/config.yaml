dataset:
  name: longmemeval
  full_size: 500
  limit: null
  sample: null
  sample_seed: 0
  questions_from: 821a2034d219ab45846873dd14c14f12cfe7776e73527a483f9dac095d38620c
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
  - 58bd6d8934a54d8cd568ef481bbd3e37270c2c74a5d59713b661d4c3ddb332a1
  joined: true
  claims:
  - source: the header's accuracy
    measure: mean
    value: 0.934
    recount: 0.934
    holds: true
  - source: the header's count, 467 of 500
    measure: mean
    value: 0.934
    recount: 0.934
    holds: true
  - source: Mem0's README, April 2026
    measure: mean
    value: 0.934
    recount: 0.934
    holds: true
  - source: Mem0's README, May 2026
    measure: mean
    value: 0.944
    recount: 0.934
    holds: false
  rows:
    missing: 0
    duplicate: 0
    altered: 1
    errored: 0
    unknown: 0
  set_apart:
    score: 0.9338677354709419
    questions: 499
  counted_wrong:
    score: 0.932
    questions: 500
  notes:
  - The commit that raised the README's figure in May 2026 changed no result file, and holds no run that gives it.
memtrial_format: 1
