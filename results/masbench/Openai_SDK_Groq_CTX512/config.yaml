dataset:
  name: memoryagentbench
  aggregation: category-centric
  episodes_per_subtask: 10
  missing_splits: []
system:
  name: Openai_SDK_Groq_CTX512
  method: query
judge:
  name: MASBench's, as stored
files:
  Openai_SDK_Groq_CTX512_Accurate_Retrieval_20251222_032744.json: 0d1fdb7edc26de2cf200a23e0650958a3ac91d22b95b5e349e9c7ba3697d6a73
  Openai_SDK_Groq_CTX512_Conflict_Resolution_20251222_050056.json: dd4e762c6c9cb1af743d1726f6c3ace754101003c167de2bd0f2882b2264585f
  Openai_SDK_Groq_CTX512_Long_Range_Understanding_20251222_043008.json: 4733fd8b3e7e412777913b174fd7710387cba292ead61cc0c4fde9aadf3c1f35
  Openai_SDK_Groq_CTX512_Test_Time_Learning_20251222_202904.json: c175d66e19e420c1e8349039efcaf4f34fdc1ebed8c2d89bc9e4a1b47a479b5b
memtrial_format: 1
