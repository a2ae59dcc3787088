"""One file a memory system."""
