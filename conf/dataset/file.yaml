# A table of your own, with one row per question: CSV, TSV, JSON, JSON Lines, Parquet or xlsx.
_target_: memtrial.datasets.file.OwnFile
path: null # the file
limit: null # the first N questions
sample: null # N questions across episodes and categories
sample_seed: 0
columns: # your heading for each; null takes the name itself, in any letter case
  context: null
  question: null
  answer: null
  id: null
  episode: null
  category: null
  date: null
  must_not_say: null
  evidence: null
  after: null
sheet: null # by default the first visible one that has the columns
encoding: null # of a CSV or TSV file, such as windows-1251; by default it is detected
chunk_tokens: 256 # retrieval systems get plain text in chunks of this size
chunk_overlap: 32 # tokens that two neighbouring chunks share
