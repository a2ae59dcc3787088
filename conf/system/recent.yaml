_target_: memtrial.systems.recent.Recent
window: 4096 # tokens
