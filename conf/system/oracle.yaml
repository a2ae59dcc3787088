# A control, not a memory system: it is given each question's evidence.
_target_: memtrial.systems.oracle.Oracle
