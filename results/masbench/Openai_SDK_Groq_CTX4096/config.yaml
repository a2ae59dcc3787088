dataset:
  name: memoryagentbench
  aggregation: category-centric
  episodes_per_subtask: 10
  missing_splits: []
system:
  name: Openai_SDK_Groq_CTX4096
  method: query
judge:
  name: MASBench's, as stored
files:
  Openai_SDK_Groq_CTX4096_Accurate_Retrieval_20251223_041151.json: ee50cfc5ff9065d64ec6d30be02fd4286d77040fb0a79435230ff8f9d6d8ebba
  Openai_SDK_Groq_CTX4096_Conflict_Resolution_20251223_055616.json: c382e61cb33340532eb6af972011c77dfe6028813c1d5788929121e990db52cd
  Openai_SDK_Groq_CTX4096_Long_Range_Understanding_20251223_052733.json: 3bb01cba6d97bb5ff068699d6c96552746974b157914f9eb8b96d33b0bdbb5f0
  Openai_SDK_Groq_CTX4096_Test_Time_Learning_20251223_045726.json: 25bab5c13baaa05cd915b585cfa9d6f19705313d343760eca462028049eadf87
memtrial_format: 1
