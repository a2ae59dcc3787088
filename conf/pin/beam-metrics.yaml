# BEAM's evaluation script. Its prompts are read; it is never run.
url: https://raw.githubusercontent.com/mohammadtavakoli78/BEAM/b2a3ee8ba12d68f83143dda191097dc3e028ddd3/src/evaluation/compute_metrics.py
sha256: 0715226375e9d24646c49c504194ba61cfb26d39415da5ebe9bdc4c6dcd3726c
