dataset:
  name: memoryagentbench
  aggregation: category-centric
  episodes_per_subtask: 10
  missing_splits: []
system:
  name: LangGraph
  method: query
judge:
  name: MASBench's, as stored
files:
  LangGraph_Accurate_Retrieval_20251218_212123.json: 9aac09d034d902728b6e9f6c31358a3d455fe3979f60bdd18608a9d4e294ea9f
  LangGraph_Conflict_Resolution_20251218_172516.json: 39775fca1c595dddfd726b7c708d19aaa0fa6b23502a6124a82f23b0c5177de7
  LangGraph_Long_Range_Understanding_20251218_163449.json: 99a5f6049e9e29e639e758e87147522c4e008520d398b1e6d48bb3ed00c8f386
  LangGraph_Test_Time_Learning_20251223_234213.json: dce606a0cc7d8a4d9d730cd247526f8fb5397765df06576d2a29364049a2c8cd
memtrial_format: 1
