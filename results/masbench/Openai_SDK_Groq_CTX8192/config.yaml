dataset:
  name: memoryagentbench
  aggregation: category-centric
  episodes_per_subtask: 10
  missing_splits: []
system:
  name: Openai_SDK_Groq_CTX8192
  method: query
judge:
  name: MASBench's, as stored
files:
  Openai_SDK_Groq_CTX8192_Accurate_Retrieval_20251224_040626.json: 7e28b21cdef20f1a150ec9a0f2a59ce43ab04215fd1597766a51c6af12dacad8
  Openai_SDK_Groq_CTX8192_Conflict_Resolution_20251224_062926.json: 9136ebb5bd63909f154ee421bbc465689cca145671bf9f4e33d10805c1f258d0
  Openai_SDK_Groq_CTX8192_Long_Range_Understanding_20251224_053301.json: 3e26263c7659f48ea9f85320c53f83fb3c80bb5d9b44b4ac9276b45a9ad20f09
  Openai_SDK_Groq_CTX8192_Test_Time_Learning_20251224_045422.json: 5a066f99f018a56a999fab182986b4850aca1043954aa0f4b83b3bc1062b73f9
memtrial_format: 1
