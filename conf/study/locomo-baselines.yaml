# The four controls on all of LoCoMo, with no LLM. Every option is spelled out here,
# so that a new default elsewhere in conf/ does not move the study.
kind: locomo
runs:
  none:
    config: &control
      dataset: locomo
      system: none
      model: extractive
      judge: lexical
      set: {model: {lines: 2}}
  bm25:
    config: {<<: *control, system: bm25, set: {model: {lines: 2}, system: {top_k: 10}}}
  full_context:
    config: {<<: *control, system: full_context}
  oracle:
    config: {<<: *control, system: oracle}
with_claims: false # those are scores from an LLM judge
columns: [run, score, interval, n, token_f1, evidence_recall, hit_rate, k, context_tokens]
