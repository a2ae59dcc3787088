# Scores that others state for LoCoMo, in percent. memtrial computed none of them.
dataset_sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
questions: 1540
judge: locomo
claims:
  - {system: EverMemOS, score: 92.32, run_by: "its vendor, EverMind", prompt: cot, source: &audit "dial481/locomo-audit, fc-baseline/README.md"}
  - {system: Zep, score: 85.22, run_by: &rival "a rival, EverMind", prompt: zep, source: *audit}
  - {system: MemOS, score: 80.76, run_by: *rival, prompt: memos, source: *audit}
  - {system: MemU, score: 66.67, run_by: *rival, prompt: memos, source: *audit}
  - {system: Mem0, score: 64.20, run_by: *rival, prompt: memos, source: *audit}
  - system: Full context, GPT-4.1-mini, by EverMemOS
    score: 91.21
    by_category: {single-hop: 94.93, multi-hop: 90.43, temporal: 87.95, open-domain: 71.88}
    source: *audit
  - system: Full context, GPT-4o-mini, by the Mem0 paper
    score: 72.90
    deviation: 0.19
    source: arXiv 2504.19413, as quoted in dial481/locomo-audit
