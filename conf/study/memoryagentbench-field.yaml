# MASBench's runs, joined to MemoryAgentBench so that they can be judged again. The study masbench has their pins.
kind: field
field_of: {name: memoryagentbench}
publishers:
  MASBench:
    source: Its questions were asked without the benchmark's instructions, on at most ten episodes of each subtask.
    runs:
      Agno: {system: Agno, pinned: masbench/Agno}
      Crewai: {system: Crewai, pinned: masbench/Crewai}
      LangGraph: {system: LangGraph, pinned: masbench/LangGraph}
      LangGraph_STM_LTM_CTX50: {system: LangGraph_STM_LTM_CTX50, pinned: masbench/LangGraph_STM_LTM_CTX50}
      LangGraph_STM_LTM_CTX512: {system: LangGraph_STM_LTM_CTX512, pinned: masbench/LangGraph_STM_LTM_CTX512}
      LangGraph_STM_LTM_CTX1024: {system: LangGraph_STM_LTM_CTX1024, pinned: masbench/LangGraph_STM_LTM_CTX1024}
      LangGraph_STM_LTM_CTX2048: {system: LangGraph_STM_LTM_CTX2048, pinned: masbench/LangGraph_STM_LTM_CTX2048}
      LangGraph_STM_LTM_CTX4096: {system: LangGraph_STM_LTM_CTX4096, pinned: masbench/LangGraph_STM_LTM_CTX4096}
      LangGraph_STM_LTM_CTX8192: {system: LangGraph_STM_LTM_CTX8192, pinned: masbench/LangGraph_STM_LTM_CTX8192}
      Openai_SDK_Groq_CTX50: {system: Openai_SDK_Groq_CTX50, pinned: masbench/Openai_SDK_Groq_CTX50}
      Openai_SDK_Groq_CTX512: {system: Openai_SDK_Groq_CTX512, pinned: masbench/Openai_SDK_Groq_CTX512}
      Openai_SDK_Groq_CTX1024: {system: Openai_SDK_Groq_CTX1024, pinned: masbench/Openai_SDK_Groq_CTX1024}
      Openai_SDK_Groq_CTX2048: {system: Openai_SDK_Groq_CTX2048, pinned: masbench/Openai_SDK_Groq_CTX2048}
      Openai_SDK_Groq_CTX4096: {system: Openai_SDK_Groq_CTX4096, pinned: masbench/Openai_SDK_Groq_CTX4096}
      Openai_SDK_Groq_CTX8192: {system: Openai_SDK_Groq_CTX8192, pinned: masbench/Openai_SDK_Groq_CTX8192}
