# PersonaMem, by Jiang et al. (2025), at 32k tokens. MIT. The pins are of a third party's copy on GitHub.
_target_: memtrial.datasets.personamem.PersonaMem
path: null # questions_128k.csv or questions_1M.csv, with its shared_contexts file beside it
full_size: 589
limit: null # the first N questions
sample: null # N questions across episodes and categories
sample_seed: 0 # another number draws another sample
upstream:
  - url: https://raw.githubusercontent.com/Applied-Machine-Learning-Lab/ICLR2026_RF-Mem/d6a2cb3416e8320bcb1439921d319729aeccec8e/RF_mem/personamem_data/data/questions_32k.csv
    sha256: cccd34cf53e0bc4d9536c04cff5ca045156d9a4e227e83327112482840bbc93c
  - url: https://raw.githubusercontent.com/Applied-Machine-Learning-Lab/ICLR2026_RF-Mem/d6a2cb3416e8320bcb1439921d319729aeccec8e/RF_mem/personamem_data/data/shared_contexts_32k.jsonl
    sha256: 217247ebfec9e8442fc53570c795ab69f21aad08745f7de78d9beab51b122d4a
