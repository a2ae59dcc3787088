"""The Python calls that `memtrial.__all__` lists."""
