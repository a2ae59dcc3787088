dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: Memobase
  run_by: Memobase
  method: query
judge:
  name: Memobase's llm_judge.py
  stated: true
  model: gpt-4o-mini
  repeats: 1
imported:
  layouts:
  - Memobase
  sha256:
  - 3e5623255997b7d42297f1e1d687295e6e8ecc745338fed5e09697bad5400ee5
  joined: true
  claims:
  - source: Memobase's README
    measure: mean
    value: 0.7091
    recount: 0.7090909090909091
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.7090909090909091
    questions: 1540
  counted_wrong:
    score: 0.7090909090909091
    questions: 1540
  notes:
  - The README calls categories 1, 3 and 4 single-hop, multi-hop and open-domain. In LoCoMo's own code they are multi-hop, open-domain and single-hop.
memtrial_format: 1
