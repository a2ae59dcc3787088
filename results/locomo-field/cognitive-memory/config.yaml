dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: cognitive-memory
  run_by: planetaryescape
  method: query
judge:
  name: cognitive-memory's metrics.py
  stated: true
  model: gpt-4o-mini
  repeats: 1
model:
  name: gpt-4o-mini
prompt:
  name: mode mem0
imported:
  layouts:
  - cognitive-memory
  sha256:
  - b050c4bb9e86b5cf8f0dc5c844a9366df0e01bf1689f08a91433895c2aa8cbce
  - c88826e776c0c98cc756ee088df0e81db372eb7e5d3d3de81c81b62054be650f
  - c94f90db1c4495fc0fa52864db0e3e223b8fed9dc06f94a7375569cc02c5a50c
  - fea76d95762698e2d4d544ac27998ec699e37b4794056f4948aeed6ea30257c5
  - 0b3f521f7b352553e4344edc84bbadeb5ec1e594c7897be2bb057999cc07a41c
  - 4ecab06eb6f678f1f54dd445b1ac0a5378389395657145fe95d27fad93c3e29c
  - cfb688fa4c14fd10f91720c38fa066ccf7e2b2c5aea9931119be9a446de6c10f
  - ba476ce66abe539f383e01a7ab90e2dbd1169d4b6075d37c3b5b9042a1a929a7
  - 0a2cc51356c6c4d23de6320d693976c8b630988c536e0d1976d2a48d1c61a300
  - d1e521f11e827bbe485d932cb6a3f25c638ba0eeb523844f3b6e25ce74d350bf
  joined: true
  claims: []
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.5935064935064935
    questions: 1540
  counted_wrong:
    score: 0.5935064935064935
    questions: 1540
  notes:
  - 'Left out, as LoCoMo''s protocol has it: 446 rows of category 5.'
  - Each header states a score for its own file only, so none is set against the whole.
memtrial_format: 1
