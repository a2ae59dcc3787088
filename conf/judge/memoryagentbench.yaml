# MemoryAgentBench's own scoring. Only LME(S*) and Summ. call the LLM.
defaults:
  - longmemeval
  - /pin@titles: movie-titles
  - /pin@fluency_prompt.pin: memoryagentbench-summaries
  - /pin@recall_prompt.pin: memoryagentbench-summaries
  - /pin@precision_prompt.pin: memoryagentbench-summaries
  - _self_
_target_: memtrial.judges.memoryagentbench.MemoryAgentBenchJudge
max_tokens: 4096
fluency_prompt: {key: fluency_prompt_book, spelling: format, file: null}
recall_prompt: {key: recall_prompt_book, spelling: format, file: null}
precision_prompt: {key: precision_prompt_book, spelling: format, file: null}
