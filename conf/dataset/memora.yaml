# Memora, by Uddin et al. (2026). Apache-2.0.
_target_: memtrial.datasets.memora.Memora
period: weekly # 150 questions; monthly has 150 on four times the history, and quarterly 300 on thirteen times
path: null # a period's folder in a clone, or one persona's
limit: null # the first N questions
sample: null # N questions across episodes and categories
sample_seed: 0 # another number draws another sample
url: https://github.com/geniesinc/Memora/archive/a6493188efc836d6511ed5e4163fe3ba87da30ff.tar.gz
hashes:
  weekly: 3ed210109a168c13d3b14f5aa8a1e3c6c49766ed639b1f522861746ec4046634
  monthly: 15d54f118559815af499ce7cb3d77f857a71b3cbe49e9ce7bb7f43a0bf3d12bb
  quarterly: 886cb7b111e4e207f0bc578f386ddd3c4bd2b8c46bc4e53079828b1b725de14a
