_target_: memtrial.systems.none.NoMemory
