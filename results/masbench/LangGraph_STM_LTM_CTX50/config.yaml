dataset:
  name: memoryagentbench
  aggregation: category-centric
  episodes_per_subtask: 10
  missing_splits: []
system:
  name: LangGraph_STM_LTM_CTX50
  method: query
judge:
  name: MASBench's, as stored
files:
  LangGraph_STM_LTM_CTX50_Accurate_Retrieval_20251224_211616.json: f38654f97e9556d289d2d024386c677878a64ff0d57bda4e9eec8b3532f05fbf
  LangGraph_STM_LTM_CTX50_Conflict_Resolution_20251224_223339.json: 78c34dc3cd1e6f79823f147e18b1e89addcd33f8dc74ab2b89c831189d3e08d8
  LangGraph_STM_LTM_CTX50_Long_Range_Understanding_20251224_220236.json: a914e16a528277085312d5c1525d2dfdbec0b89c7670a987915c86f70e127a31
  LangGraph_STM_LTM_CTX50_Test_Time_Learning_20251224_215345.json: 693240ceeee8e1f165212afb6feb4675166bc6818264404fdea8219c850986a5
memtrial_format: 1
