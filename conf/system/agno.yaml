defaults:
  - /framework/options@_here_
  - _self_
_target_: memtrial.adapters.agno.Agno
