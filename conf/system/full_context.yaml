_target_: memtrial.systems.full_context.FullContext
