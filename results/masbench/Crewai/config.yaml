dataset:
  name: memoryagentbench
  aggregation: category-centric
  episodes_per_subtask: 10
  missing_splits: []
system:
  name: Crewai
  method: query
judge:
  name: MASBench's, as stored
files:
  Crewai_Accurate_Retrieval_20251216_031623.json: eb569446382e2b7546854136677fd217e62e9138dfdf49cff4ad73ee98beae07
  Crewai_Conflict_Resolution_20251217_030046.json: e5e30ef9927c83d0c6b99b25cfab012692b30fe5321466838a83cb7c33e48458
  Crewai_Long_Range_Understanding_20251216_224724.json: e04b78b121fe30de31c69757f93ac3dc08e6ce8f5531acaed214ed1b5d60be94
  Crewai_Test_Time_Learning_20251223_221042.json: 9edeb114410a3a46445b12c8dfdd1ff421c2b3ac0b40b570e57d7c7a086335a6
memtrial_format: 1
