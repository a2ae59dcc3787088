dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: Zep
  run_by: Zep
  method: query
judge:
  name: as stored
  stated: false
  repeats: 1
imported:
  layouts:
  - Zep
  sha256:
  - c4943a6e15013e8af07a079d285a0d8206282ff6815429db2f5f5d5d5ad28b6d
  joined: true
  claims: []
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: null
    questions: 0
  counted_wrong:
    score: null
    questions: 1540
  notes: []
memtrial_format: 1
