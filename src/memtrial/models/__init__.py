"""One file a way of writing an answer from a context."""
