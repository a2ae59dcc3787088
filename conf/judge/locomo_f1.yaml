# LoCoMo's own token F1. No LLM.
_target_: memtrial.judges.locomo_f1.LocomoF1
