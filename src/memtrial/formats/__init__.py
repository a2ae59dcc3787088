"""One file an outside result format. Each has `export(run, file)`, and is a choice of `memtrial export`."""
