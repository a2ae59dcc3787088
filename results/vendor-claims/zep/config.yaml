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
  - 2ecb701017bb007306e88abd1af88a9cddac06098e6a7f666e4640aadce23fc6
  joined: true
  claims:
  - source: Zep's README (± 0.17)
    measure: mean
    value: 0.7514
    recount: 0.7512987012987012
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.7512987012987012
    questions: 1540
  counted_wrong:
    score: 0.7512987012987012
    questions: 1540
  notes:
  - The file holds one verdict per question, so the README's ± cannot be checked.
  - The README's figures for Open Domain and Temporal are those of the temporal and the open-domain questions, in that order.
memtrial_format: 1
