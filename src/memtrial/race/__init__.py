"""Stops a run once it is settled whether it would score above or below another."""
