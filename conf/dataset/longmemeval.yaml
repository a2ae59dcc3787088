# LongMemEval, by Wu et al. (2025), in its cleaned release. MIT.
_target_: memtrial.datasets.longmemeval.LongMemEval
variant: s # 277 MB; m is 2.7 GB; oracle is 15 MB, and holds only the evidence
full_size: 500
path: null # any file in this layout
limit: null # the first N questions
sample: null # N questions across episodes and categories
sample_seed: 0
upstream:
  s:
    url: https://huggingface.co/datasets/xiaowu0162/longmemeval-cleaned/resolve/98d7416c24c778c2fee6e6f3006e7a073259d48f/longmemeval_s_cleaned.json
    sha256: d6f21ea9d60a0d56f34a05b609c79c88a451d2ae03597821ea3d5a9678c3a442
  m:
    url: https://huggingface.co/datasets/xiaowu0162/longmemeval-cleaned/resolve/98d7416c24c778c2fee6e6f3006e7a073259d48f/longmemeval_m_cleaned.json
    sha256: 9d79e5524794a2e6900a3aa9cb7d9152c5a3e8319c9a87c25494ba1eacee495f
  oracle:
    url: https://huggingface.co/datasets/xiaowu0162/longmemeval-cleaned/resolve/98d7416c24c778c2fee6e6f3006e7a073259d48f/longmemeval_oracle.json
    sha256: 821a2034d219ab45846873dd14c14f12cfe7776e73527a483f9dac095d38620c
