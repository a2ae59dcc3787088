dataset:
  name: memoryagentbench
  aggregation: category-centric
  episodes_per_subtask: 10
  missing_splits:
  - Accurate_Retrieval
system:
  name: Openai_SDK_Groq_CTX50
  method: query
judge:
  name: MASBench's, as stored
files:
  Openai_SDK_Groq_CTX50_Conflict_Resolution_20251221_205415.json: 0f04ca130e7bda4960f1410007a3fc8a4d31052cfeb2f180592e26f1265b585c
  Openai_SDK_Groq_CTX50_Long_Range_Understanding_20251221_201321.json: 6db067511068fdb711f5743073637fa8241a2fd4bc4650d71954c43c242eed43
  Openai_SDK_Groq_CTX50_Test_Time_Learning_20251222_193806.json: 1c3c685cc149e89b486f1884dd7268d8ce8ef9158f82b6e642702b6954e485dc
memtrial_format: 1
