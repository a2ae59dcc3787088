# PersonaMem's own rule: the reply names the right option, and no other. No LLM.
_target_: memtrial.judges.personamem.PersonaMemJudge
