"""The shards of one run in; the folder of the unsplit run out."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any, TypeVar

from memtrial.analysis.metrics import verdicts_by_question
from memtrial.errors import UsageError
from memtrial.io.files import write_json_lines
from memtrial.pipeline.aggregate import aggregate
from memtrial.results.run_folder import ANSWERS, CONTEXTS, SCORES, TRACE, RunFolder, rebuilding
from memtrial.results.verify import require_intact

T = TypeVar("T")


def merge(runs: Sequence[RunFolder], out: Path) -> None:
    shards = _in_order(runs)
    if any(shard.path.resolve() == out.resolve() for shard in shards):
        raise UsageError(f"{out} is one of the shards. Choose another folder for the whole.")
    episodes = _dealt([list(rows) for _, rows in groupby(s.answers, lambda a: a.episode)] for s in shards)
    answers = [answer for episode in episodes for answer in episode]
    verdicts = verdicts_by_question(score for shard in shards for score in shard.scores)
    with rebuilding(out) as folder:
        write_json_lines(folder.path / CONTEXTS, _dealt(shard.context_lines() for shard in shards))
        folder.write_records(ANSWERS, answers)
        folder.write_records(SCORES, [score for answer in answers for score in verdicts[answer.id]])
        folder.write_usage("shards", [shard.usage for shard in shards])
        if traces := [file for shard in shards if (file := shard.path / TRACE).is_file()]:
            (folder.path / TRACE).write_bytes(b"".join(map(Path.read_bytes, traces)))  # gzip reads them as one
        aggregate(_unsplit(shards[0]), folder)


def _in_order(runs: Sequence[RunFolder]) -> list[RunFolder]:
    first = runs[0]
    shards: dict[int, RunFolder] = {}
    for run in runs:
        if (shard := run.config.shard) is None:
            raise UsageError(f"{run.path} is a whole run, not a shard. Shards come from shard=I shards=N.")
        require_intact(run)
        own, wanted = run.config.settings, first.config.settings
        keys = (own.keys() | wanted.keys()) - {"shard"}
        if differing := sorted(key for key in keys if own.get(key) != wanted.get(key)):
            raise UsageError(f"{run.path} and {first.path} are not one run: they differ in {', '.join(differing)}.")
        if (twin := shards.setdefault(shard, run)) is not run:
            raise UsageError(f"{twin.path} and {run.path} are both shard {shard}. Give it once.")
    count = first.config.shards
    if missing := [str(index) for index in range(count) if index not in shards]:
        raise UsageError(
            f"Missing shard {', '.join(missing)} of {count}. Run with -m shard={','.join(missing)} shards={count}."
        )
    return [shards[index] for index in range(count)]


def _unsplit(shard: RunFolder) -> dict[str, Any]:
    return {key: value for key, value in shard.config.settings.items() if key not in ("shard", "shards")}


def _dealt(hands: Iterable[Iterable[T]]) -> Iterator[T]:
    """Take one from each in turn, which restores the order that episodes had before they were dealt."""
    return (item for turn in zip_longest(*hands) for item in turn if item is not None)
