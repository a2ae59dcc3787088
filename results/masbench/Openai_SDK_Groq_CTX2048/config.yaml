dataset:
  name: memoryagentbench
  aggregation: category-centric
  episodes_per_subtask: 10
  missing_splits: []
system:
  name: Openai_SDK_Groq_CTX2048
  method: query
judge:
  name: MASBench's, as stored
files:
  Openai_SDK_Groq_CTX2048_Accurate_Retrieval_20251222_220716.json: 8bd819ebe57b3bc0a07eaf4110dc92ecbfe4192119f2d0cffabd926ddaff1711
  Openai_SDK_Groq_CTX2048_Conflict_Resolution_20251222_235400.json: 6f15ca41c4c94d82e0ac8231c66f34b86a4a9e1276d581765be7501fca1e265b
  Openai_SDK_Groq_CTX2048_Long_Range_Understanding_20251222_232059.json: 4ca57b6904bf618bf3bd0abb44c8152a3b496c4ef2107882e7a75500444ccd70
  Openai_SDK_Groq_CTX2048_Test_Time_Learning_20251222_225405.json: bb8269ad6edf577c191250d375fbf9065ae060ce84f011ee509cd617e15bcfee
memtrial_format: 1
