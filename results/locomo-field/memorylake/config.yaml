dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: MemoryLake
  run_by: MemoryLake
  method: query
judge:
  name: as stored
  stated: false
  repeats: 1
imported:
  layouts:
  - MemoryLake
  sha256:
  - dc4a38b16e64b4c807bbe492f0c619201b8b19272c663c227e7b925ccc57e895
  - 742a466394d83f9519327bd1210138203c4e7f2b90658d94c34f7318e907398b
  - 096eb58b7ce523d46ef625008903a38d55e015c0d04862f6db454392b2782185
  - e2f1f04c54977ecf1a357e86467da250236d8ea53390be998dc3091d1a65067d
  - 73fae77f9c88787a3558dfa8a3537f5eb5e0cbb47e82e0f227f800fca84eefb9
  - 49383e2c8a80eb4a3c54f21cbb9cad9b8ed418357fe8502f0fa8d34e1a76f6d2
  - 5456d08dabf33a5c90c7bc00d063a4d1837fd38f580e30495629819f9fef30ac
  - 5f392344c18544fdfc7a8b5555b63413c4dcf74a232bdc86bc7f51ffdcd0e1c6
  - 9473e55d47c5a294b07034acf575decb5342d68b3fb380b64b3520e16bc3b790
  - 7bcb8c9b11c9fe17eca75260b79685f42b1d8ea35db60b26fb9f013c3c32349d
  joined: true
  claims:
  - source: MemoryLake's README
    measure: mean
    value: 0.9403
    recount: 0.9402597402597402
    holds: true
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.9402597402597402
    questions: 1540
  counted_wrong:
    score: 0.9402597402597402
    questions: 1540
  notes: []
memtrial_format: 1
