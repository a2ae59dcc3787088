dataset:
  name: memoryagentbench
  aggregation: category-centric
  episodes_per_subtask: 10
  missing_splits: []
system:
  name: Openai_SDK_Groq_CTX1024
  method: query
judge:
  name: MASBench's, as stored
files:
  Openai_SDK_Groq_CTX1024_Accurate_Retrieval_20251223_012439.json: 52e9e94c66fa4cc36684acb494a6aef88af4b1cda83cdbb084a541c37fc82324
  Openai_SDK_Groq_CTX1024_Conflict_Resolution_20251223_021958.json: 48619520d25194d4f60a55559753ce14c983089379b0344f68f387a846e836de
  Openai_SDK_Groq_CTX1024_Long_Range_Understanding_20251223_014923.json: 962919da9dd2d1eeab56ab7bf5ede0cee8decbc65d14fe1db214ca10e778f32e
  Openai_SDK_Groq_CTX1024_Test_Time_Learning_20251222_185010.json: 383e67695d7c225f63f1be46fb197a86e5cca2f9f12e9522d032c6f56ef84a95
memtrial_format: 1
