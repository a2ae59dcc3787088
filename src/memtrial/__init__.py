"""Memory benchmarks for LLM agents, with intervals, rebuilt from a commit."""

import importlib
from typing import TYPE_CHECKING, Any

from memtrial.errors import MemtrialError
from memtrial.io.text import chunk_text

if TYPE_CHECKING:
    from memtrial.adapters.base import Framework, Product
    from memtrial.datasets.base import Dataset
    from memtrial.judges.base import Judge, LlmJudge
    from memtrial.library.benchmark import MemoryAgentBench
    from memtrial.library.frames import load_runs
    from memtrial.library.pairs import evaluate_exact_match, evaluate_recall_at_5, evaluate_summary_match
    from memtrial.models.base import Model
    from memtrial.systems.base import Memory

__version__ = "0.2.0"
__all__ = [
    "Dataset",
    "Framework",
    "Judge",
    "LlmJudge",
    "Memory",
    "MemoryAgentBench",
    "MemtrialError",
    "Model",
    "Product",
    "__version__",
    "chunk_text",
    "evaluate_exact_match",
    "evaluate_recall_at_5",
    "evaluate_summary_match",
    "load_runs",
]
_MODULES = {
    "Dataset": "datasets.base",
    "Framework": "adapters.base",
    "Judge": "judges.base",
    "LlmJudge": "judges.base",
    "Memory": "systems.base",
    "MemoryAgentBench": "library.benchmark",
    "Model": "models.base",
    "Product": "adapters.base",
    "load_runs": "library.frames",
}


def __getattr__(name: str) -> Any:
    """Import the library on first use, so that the command starts quickly."""
    if name in __all__:
        return getattr(importlib.import_module(f"memtrial.{_MODULES.get(name, 'library.pairs')}"), name)
    raise AttributeError(f"module 'memtrial' has no attribute {name!r}")
