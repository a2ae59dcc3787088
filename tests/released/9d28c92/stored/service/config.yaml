dataset:
  name: file
  _target_: memtrial.datasets.file.OwnFile
  full_size: null
  limit: null
  sample: null
  sample_seed: 0
  chunk_tokens: 256
  chunk_overlap: 32
  columns:
    context: null
    question: null
    answer: null
    id: null
    episode: null
    category: null
    date: null
  sheet: null
  sha256: 4ba495a44acce82cd02a404ce925832c8732add48931ba9502e5d637e8be8981
system:
  name: http
  _target_: memtrial.adapters.http.Http
  top_k: 10
  url: http://127.0.0.1:43037
  version: '1'
  method: retrieve
  revision: 1
model:
  name: extractive
  _target_: memtrial.models.extractive.Extractive
  lines: 2
trial: 0
judge:
  name: lexical
  _target_: memtrial.judges.lexical.Lexical
memtrial_format: 1
