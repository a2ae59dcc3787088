"""One file a way of scoring an answer."""
