# MemoryAgentBench's summary judge (MIT). Its prompts are read; it is never run.
url: https://raw.githubusercontent.com/HUST-AI-HYZ/MemoryAgentBench/455306dcabc3842526eb83cd4e225e5d486c5c5d/llm_based_eval/summarization_evaluate.py
sha256: 6951d19644cdb1972bcf6cdb272f4757aa995ae07099bf74012925158c376dd4
