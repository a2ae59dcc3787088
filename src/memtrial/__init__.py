"""Memory benchmarks for LLM agents, with intervals, rebuilt from a commit."""

__version__ = "0.1.0"
__all__ = ["__version__"]
