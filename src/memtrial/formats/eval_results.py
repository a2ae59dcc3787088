"""Writes eval_results.json, the LoCoMo community's format, as a complete run's own folder has it."""

from memtrial.analysis.eval_results import export

__all__ = ["export"]
