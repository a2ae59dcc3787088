# LongMemEval's official judge.
defaults:
  - /llm/default@_here_
  - /llm/options@_here_
  - /pin@prompts.general.pin: longmemeval-judge
  - /pin@prompts.temporal.pin: longmemeval-judge
  - /pin@prompts.update.pin: longmemeval-judge
  - /pin@prompts.preference.pin: longmemeval-judge
  - /pin@prompts.abstention.pin: longmemeval-judge
  - _self_
_target_: memtrial.judges.longmemeval.LongMemEvalJudge
max_tokens: 10 # the limit on a reply
repeats: 1
prompts:
  general: {key: "get_anscheck_prompt.template#1", spelling: format, file: null}
  temporal: {key: "get_anscheck_prompt.template#2", spelling: format, file: null}
  update: {key: "get_anscheck_prompt.template#3", spelling: format, file: null}
  preference: {key: "get_anscheck_prompt.template#4", spelling: format, file: null}
  abstention: {key: "get_anscheck_prompt.template#5", spelling: format, file: null}
