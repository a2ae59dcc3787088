dataset:
  name: locomo
  _target_: memtrial.datasets.locomo.Locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: hybrid
  _target_: memtrial.systems.dense.Dense
  embedder: Xenova/all-MiniLM-L6-v2
  revision: 751bff37182d3f1213fa05d7196b954e230abad9
  pooling: mean
  top_k: 10
  keyword_weight: 0.5
model:
  name: extractive
  _target_: memtrial.models.extractive.Extractive
  lines: 2
trial: 0
judge:
  name: lexical
  _target_: memtrial.judges.lexical.Lexical
memtrial_format: 1
