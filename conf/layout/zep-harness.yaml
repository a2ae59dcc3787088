# What benchmarks/locomo of getzep/zep writes. A test's id is PREFIX_graph_N_qa_M, with the question's place in LoCoMo.
name: Zep's harness
rows: results
has: [test_id, query, golden_answer, hypothesis, grade]
dataset: {name: "'locomo'"}
fields:
  id: concat('locomo_', match(graph_id || user_id, '\d+$'), '_qa', match(test_id, '\d+$'))
  question: query
  gold: golden_answer
  prediction: hypothesis
  verdict: grade
  category: category
  episode: concat('locomo_', match(graph_id || user_id, '\d+$'))
  context: context
claims:
  - source: the header's accuracy
    value: metrics.accuracy
  - correct: metrics.correct_count
    total: metrics.total_count
