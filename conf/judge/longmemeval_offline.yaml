# The rules of LongMemEval's judge in prompts of our own, for a machine that cannot download the official ones.
defaults:
  - longmemeval
  - _self_
prompts:
  general: {file: judge/longmemeval/general.txt}
  temporal: {file: judge/longmemeval/temporal.txt}
  update: {file: judge/longmemeval/update.txt}
  preference: {file: judge/longmemeval/preference.txt}
  abstention: {file: judge/longmemeval/abstention.txt}
