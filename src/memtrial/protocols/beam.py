"""BEAM's rules: which of its sizes are pinned."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from memtrial.io.console import counted
from memtrial.io.files import read_yaml, sha256_of_text
from memtrial.io.paths import BUNDLED_CONF
from memtrial.protocols.base import Benchmark, Scope

_PINNED_SIZES = ("100K", "500K")


class BeamRules(Benchmark):
    name, title, target = "beam", "BEAM", "memtrial.datasets.beam.Beam"
    auto_detected = True

    def variant_of(self, dataset: Mapping[str, Any]) -> str | None:
        size, first = (
            dataset.get("size") or _sizes_by_hash().get(dataset.get("sha256", "")),
            dataset.get("conversations"),
        )
        return ", ".join(filter(None, [size, first and f"first {counted(first, 'conversation')}"])) or None

    def scope(self, shown: Mapping[str, Any], categories: Collection[str], has_path: bool) -> Scope:
        if has_path or "size" not in shown:
            return Scope()
        if shown["size"] in _PINNED_SIZES:
            return Scope({"size": shown["size"]})
        return Scope(unavailable="No copy of this size of BEAM is pinned (give one with dataset.path=FOLDER)")


@cache
def _sizes_by_hash() -> dict[str, str]:
    """Return the size of each pinned dataset, whole or its first conversations. A run does not record the default."""
    files, sizes = read_yaml(BUNDLED_CONF / "pin/beam-files.yaml"), dict[str, str]()
    for size in _PINNED_SIZES:
        hashes = [sha256 for name, sha256 in files.items() if name.startswith(size)]
        sizes |= {sha256_of_text("\n".join(hashes[:end])): size for end in range(2, len(hashes) + 1, 2)}
    return sizes
