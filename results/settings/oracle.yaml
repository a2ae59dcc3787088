answer:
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
    name: oracle
    _target_: memtrial.systems.oracle.Oracle
    sees_evidence: true
  model:
    name: extractive
    _target_: memtrial.models.extractive.Extractive
    lines: 2
  trial: 0
judge:
  judge:
    name: lexical
    _target_: memtrial.judges.lexical.Lexical
  trial: 0
aggregate:
  allow_failed: 0
