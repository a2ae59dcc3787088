"""Memory benchmarks for LLM agents, with intervals, rebuilt from a commit."""

import importlib
from typing import TYPE_CHECKING, Any

from memtrial.errors import MemtrialError
from memtrial.io.text import chunk_text

if TYPE_CHECKING:
    from memtrial.adapters.base import Framework, Product
    from memtrial.datasets.base import Dataset
    from memtrial.datasets.histories import chat_history
    from memtrial.judges.base import Judge, LlmJudge
    from memtrial.library.benchmark import MemoryAgentBench
    from memtrial.library.frames import load_runs
    from memtrial.library.pairs import evaluate_exact_match, evaluate_recall_at_5, evaluate_summary_match
    from memtrial.llm.messages import Outcome
    from memtrial.models.base import Model
    from memtrial.records import OK, Answer, Episode, Question, Turn
    from memtrial.systems.base import Memory

__version__ = "0.2.0"
__all__ = [
    "OK",
    "Answer",
    "Dataset",
    "Episode",
    "Framework",
    "Judge",
    "LlmJudge",
    "Memory",
    "MemoryAgentBench",
    "MemtrialError",
    "Model",
    "Outcome",
    "Product",
    "Question",
    "Turn",
    "__version__",
    "chat_history",
    "chunk_text",
    "evaluate_exact_match",
    "evaluate_recall_at_5",
    "evaluate_summary_match",
    "load_runs",
]
_MODULES = {
    **dict.fromkeys(("OK", "Answer", "Episode", "Question", "Turn"), "records"),
    "Dataset": "datasets.base",
    "Framework": "adapters.base",
    "Judge": "judges.base",
    "LlmJudge": "judges.base",
    "Memory": "systems.base",
    "MemoryAgentBench": "library.benchmark",
    "Model": "models.base",
    "Outcome": "llm.messages",
    "Product": "adapters.base",
    "chat_history": "datasets.histories",
    "load_runs": "library.frames",
}


def __getattr__(name: str) -> Any:
    """Import the library on first use, so that the command starts quickly."""
    if name in __all__:
        return getattr(importlib.import_module(f"memtrial.{_MODULES.get(name, 'library.pairs')}"), name)
    raise AttributeError(f"module 'memtrial' has no attribute {name!r}")
