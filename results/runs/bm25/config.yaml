dataset:
  name: synthetic
  _target_: memtrial.datasets.synthetic.Synthetic
  full_size: null
  limit: null
  sample: null
  sample_seed: 0
  sha256: dcc756b130765ee48319b8f9eb1e9e05f19c3a21ec6fe91622d1ff5db6479acb
  synthetic: true
system:
  name: bm25
  _target_: memtrial.systems.bm25.BM25
  top_k: 10
model:
  name: extractive
  _target_: memtrial.models.extractive.Extractive
  lines: 2
trial: 0
judge:
  name: lexical
  _target_: memtrial.judges.lexical.Lexical
memtrial_format: 1
