dataset:
  name: memoryagentbench
  aggregation: category-centric
  episodes_per_subtask: 10
  missing_splits: []
system:
  name: Agno
  method: query
judge:
  name: MASBench's, as stored
files:
  Agno_Accurate_Retrieval_20251217_183504.json: 2a2f1ea5dacc538db3e806328b69c72dc3fd0ea18924f08fa788c47a89e29587
  Agno_Conflict_Resolution_20251217_212426.json: 12ceaa87d131f560820c0d8ae177a6a2eac83b4f282f73eef4bfdc03e2c146a2
  Agno_Long_Range_Understanding_20251217_203722.json: 18492881d8a331d134fd80f2918f847c096588aa9fea418dee219b5f51617eaa
  Agno_Test_Time_Learning_20251223_162755.json: 8af2d3544a847fbd4160cf474bb553d80eecda6bb314e0bb13d3950c51df2837
memtrial_format: 1
