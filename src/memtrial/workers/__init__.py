"""A worker is a process that runs someone else's code, behind the run's router."""
