"""The memtrial command: one file a subcommand."""
