# MemoryAgentBench's instructions (MIT). They are read; the file is never run.
url: https://raw.githubusercontent.com/HUST-AI-HYZ/MemoryAgentBench/455306dcabc3842526eb83cd4e225e5d486c5c5d/utils/templates.py
sha256: 148c40d48d19f155ae845482c4417ba59cfa7ae4e194019509e023bd3a8755dd
