"""Runs someone else's code as a part of a run: a system, a judge, a model or a dataset."""
