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
  name: gpt-4.1-mini
prompt:
  name: cot
imported:
  layouts:
  - eval_results.json
  sha256:
  - 7fa10ba1d8976bdc215172f9d4e1840c015644b28e8e97de840b690051e354f3
  joined: true
  claims:
  - source: the header's accuracy
    measure: mean
    value: 0.9261904761904762
    recount: 0.9261904761904761
    holds: true
  - source: the header's mean_accuracy
    measure: mean
    value: 0.9261904761904762
    recount: 0.9261904761904761
    holds: true
  - source: the header's count, 1,427 of 1,540
    measure: majority
    value: 0.9266233766233766
    recount: 0.9266233766233766
    holds: true
  - source: the header's majority_vote_accuracy
    measure: majority
    value: 0.9266233766233766
    recount: 0.9266233766233766
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.9261904761904761
    questions: 1540
  counted_wrong:
    score: 0.9261904761904761
    questions: 1540
  notes: []
memtrial_format: 1
