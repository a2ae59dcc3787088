"""Perfect retrieval: exactly the turns that the dataset names as evidence."""

from typing import Any

from memtrial.systems.base import RunningBuiltin, RunningSystem, Setup, System, dated


class Oracle(System):
    id = "memtrial.systems.oracle.Oracle"
    needs_evidence = True

    def start(self, setup: Setup) -> RunningSystem:
        return RunningBuiltin(
            lambda history: lambda question: [dated(turn) for turn in history.turns if turn.id in question.evidence]
        )

    def record(self) -> dict[str, Any]:
        return {**super().record(), "sees_evidence": True}
