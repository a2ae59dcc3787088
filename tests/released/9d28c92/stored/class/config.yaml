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
  name: custom
  _target_: notes.Notes
  options: {}
  method: retrieve
  sha256: 99c48578988840f3a8068311014fc08d58c732d998a9204b108e7f3d5913317b
model:
  name: gpt-4o-mini
  _target_: memtrial.models.chat.Chat
  temperature: 0.0
  max_tokens: null
  max_completion_tokens: null
  id: gpt-4o-mini
provider:
  name: openai
  base_url: http://127.0.0.1:35269/v1
prompt:
  name: plain
  sha256: 81ea8906f1d3e81f28e05cc5c6a9a70e7a955789cfbf2efed4a3f046ed3511c4
trial: 0
judge:
  name: lexical
  _target_: memtrial.judges.lexical.Lexical
memtrial_format: 1
