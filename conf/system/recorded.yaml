# The answers of an earlier or imported run, to judge them again. Its questions come with them.
_target_: memtrial.systems.recorded.Recorded
path: ??? # the run folder
answer_key: original # or corrected: LoCoMo's 99 faulty golds, as dial481/locomo-audit corrects them
