_target_: memtrial.judges.lexical.Lexical
