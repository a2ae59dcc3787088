# BEAM's official judge.
defaults:
  - /llm/default@_here_
  - /llm/options@_here_
  - /pin@rubric_prompt.pin: beam-prompts
  - /pin@same_event_system_prompt.pin: beam-metrics
  - /pin@same_event_prompt.pin: beam-metrics
  - _self_
_target_: memtrial.judges.beam.BeamJudge
repeats: 1 # verdicts on each answer
half_credit: false # the authors' code truncates a mark of 0.5 to 0
show_question: false # the authors' code leaves the question out of its prompt
rubric_prompt: {key: unified_llm_judge_base_prompt, spelling: angles, file: null}
same_event_system_prompt: {key: llm_equivalence.system_msg.content, file: null}
same_event_prompt: {key: llm_equivalence.user_msg.content, file: null}
