defaults:
  - /llm/options@_here_
  - _self_
_target_: memtrial.models.chat.Chat
name: ???
