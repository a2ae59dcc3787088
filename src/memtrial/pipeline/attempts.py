"""Gives each run of a command the attempt that decides which stored outputs of its system it may take."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from memtrial.config.run import Run
from memtrial.llm.money import Usage
from memtrial.outside.attempts import Attempts
from memtrial.outside.fingerprint import last_change, of_machine, of_study
from memtrial.systems.base import Reuse

SHARED = "They are from an earlier job of this command, or from a run that did not finish."


@contextmanager
def attempted(runs: Sequence[Run], usages: list[Usage]) -> Iterator[list[Run]]:
    """Yield the runs, each in its attempt. The block adds to `usages`, which tell whether the next command resumes."""

    @cache
    def fingerprint() -> str:
        codes = [code for run in runs if (code := run.system.own_code)]
        return of_study(codes, last_change) + of_machine(codes)

    def begin(run: Run) -> Run:
        if run.reuses_outputs or run.in_an_attempt:
            return run
        work = [run.system.record() | {"name": None}, run.dataset.name, run.fresh, run.trial, run.shard, run.shards]
        return run.reusing(Reuse(attempt=attempts.begin(work, run.system.secret_values, fingerprint), why=SHARED))

    with Attempts() as attempts:
        yield [begin(run) for run in runs]
        if not any(usage.stopped for usage in usages):
            attempts.finish()
