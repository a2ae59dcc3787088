# A summary that the run's model rewrites after each session, and the latest turns.
_target_: memtrial.agents.summary.Summary
size: 2048 # tokens of the summary
window: 2048 # tokens of the latest turns
