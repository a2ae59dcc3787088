"""Memory that the run's model uses itself: through tools, or by keeping a summary."""
