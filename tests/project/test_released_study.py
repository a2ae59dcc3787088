"""A study that `memtrial init` made at commit d4c7f24 still builds, with the hashes that it had then.

The hash of a metrics.json is taken without its intervals, whose method has been corrected since.

released/study/ holds its files. Each ends in .in and has _ for a leading dot, so git, DVC and ruff do not obey them.
"""

import hashlib
import re
from pathlib import Path

import pytest
from repos import git
from support import ROOT, shell

RELEASED = ROOT / "tests" / "released"


def sha256_without_intervals(name):
    return hashlib.sha256(re.sub(rb'"ci95": \{[^}]*\}', b"", Path(name).read_bytes())).hexdigest()


@pytest.mark.dvc_scenario
def test_the_released_study_builds_with_the_same_hashes(memtrial):
    for file in (RELEASED / "study").rglob("*.in"):
        copy = Path(re.sub(r"(^|/)_", r"\1.", file.relative_to(RELEASED / "study").as_posix()).removesuffix(".in"))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
    git("init", "--quiet")

    shell("dvc", "repro").ok()

    frozen = dict(line.split()[::-1] for line in (RELEASED / "study-hashes.txt").read_text().splitlines())
    assert len(frozen) == 18
    assert {name: sha256_without_intervals(name) for name in frozen} == frozen
    assert "0 changed or lost" in memtrial("verify", "results").ok().out
    assert "47.92" in Path("results/tables/overall.md").read_text("utf-8")
    assert "On my_data" in Path("results/report.html").read_text("utf-8")
