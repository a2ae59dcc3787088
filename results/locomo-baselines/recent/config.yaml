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
  name: recent
  _target_: memtrial.systems.recent.Recent
  window: 4096
model:
  name: extractive
  _target_: memtrial.models.extractive.Extractive
  lines: 2
trial: 0
judge:
  name: lexical
  _target_: memtrial.judges.lexical.Lexical
memtrial_format: 1
