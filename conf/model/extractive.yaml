_target_: memtrial.models.extractive.Extractive
lines: 2 # the most that an answer quotes
