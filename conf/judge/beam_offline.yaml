# The rules of BEAM's judge in prompts of our own, for a machine that cannot download the official ones.
defaults:
  - beam
  - _self_
show_question: true
rubric_prompt: {file: judge/beam/rubric.txt}
same_event_system_prompt: {file: judge/beam/same_event_system.txt}
same_event_prompt: {file: judge/beam/same_event.txt}
