dataset:
  name: probes_locomo
  _target_: memtrial.datasets.probes.Probes
  aggregation: remembering
  full_size: null
  limit: null
  sample: null
  sample_seed: 0
  seed: 0
  users: null
  per_kind: 4
  isolation: true
  history_tokens: null
  builtin_templates: true
  leave_out:
  - system
  - tool
  columns:
    user: null
    session: null
    date: null
    messages: null
    reply: null
    role: null
    text: null
  sheet: null
  encoding: null
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
  templates_sha256: 149c6984db8fdf8a15c9435b07b0cc7117043d18e16ccd31c347c3833180e0cd
  revision: 2
system:
  name: bm25
  _target_: memtrial.systems.bm25.BM25
  top_k: 10
model:
  name: extractive
  _target_: memtrial.models.extractive.Extractive
  lines: 1
trial: 0
judge:
  name: lexical
  _target_: memtrial.judges.lexical.Lexical
memtrial_format: 1
