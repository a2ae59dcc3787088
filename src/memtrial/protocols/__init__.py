"""Each benchmark's own rules: categories, averages, answer keys and id formats.

They are found from a run's config.yaml alone, so a run folder is read without its dataset.
"""

from memtrial.protocols.averages import Average
from memtrial.protocols.base import Benchmark
from memtrial.protocols.beam import BeamRules
from memtrial.protocols.locomo import LocomoRules
from memtrial.protocols.longmemeval import LongMemEvalRules
from memtrial.protocols.memoryagentbench import MemoryAgentBenchRules
from memtrial.protocols.probes import ProbeRules
from memtrial.results.config import AverageRecord, DatasetRecord

BENCHMARKS = (LocomoRules(), LongMemEvalRules(), BeamRules(), MemoryAgentBenchRules(), ProbeRules())


def benchmark_of(name: str | None, target: str | None = None) -> Benchmark:
    """Return the rules of a dataset, known by its class or else by its name."""
    found = [rules for rules in BENCHMARKS if rules.target == target] or [r for r in BENCHMARKS if r.name == name]
    return found[0] if found else Benchmark()


def average_of(dataset: DatasetRecord) -> Average | None:
    """Return the average that a run's score is, or None for the mean over questions."""
    if isinstance(dataset.aggregation, AverageRecord):
        return Average.model_construct(**dict(dataset.aggregation))
    bundled = {rules.average.name: rules.average for rules in BENCHMARKS if rules.average}
    return bundled.get(dataset.aggregation or "")
