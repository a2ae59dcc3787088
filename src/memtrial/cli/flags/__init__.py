"""The flags and help of the subcommands, by subject. Nothing here imports anything heavy."""
