"""The studies that `memtrial init` made in each release still build, with the hashes that they had then.

The hash of a metrics.json is taken without its intervals, whose method has been corrected since.

released/COMMIT/study/ holds the files. Each ends in .in and has _ for a leading dot, so no tool obeys them.
"""

import hashlib
import re
from pathlib import Path

import pytest
from repos import git
from support import ROOT, metrics, shell

RELEASED = ROOT / "tests" / "released"


def sha256_without_intervals(name):
    return hashlib.sha256(re.sub(rb'"ci95": \{[^}]*\}', b"", Path(name).read_bytes())).hexdigest()


@pytest.mark.dvc_scenario
@pytest.mark.parametrize(("release", "files"), [("d4c7f24", 18), ("9d28c92", 36)])
def test_a_released_study_builds_with_the_same_hashes_and_notices_an_edit(memtrial, release, files):
    for file in (RELEASED / release / "study").rglob("*.in"):
        copy = Path(
            re.sub(r"(^|/)_", r"\1.", file.relative_to(RELEASED / release / "study").as_posix()).removesuffix(".in")
        )
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
    git("init", "--quiet")

    if release == "d4c7f24":  # its first stage does not run every time
        line = re.search(r"Add this line to its stage `data`.*\n\n(.*\n)", shell("dvc", "repro").err)[1]
        Path("dvc.yaml").write_text(Path("dvc.yaml").read_text().replace("stage data\n", f"stage data\n{line}"))
    shell("dvc", "repro").ok()

    frozen = dict(line.split()[::-1] for line in (RELEASED / release / "study-hashes.txt").read_text().splitlines())
    assert len(frozen) == files
    assert {name: sha256_without_intervals(name) for name in frozen} == frozen
    assert "0 changed or lost" in memtrial("verify", "results").ok().out
    assert "47.92" in Path("results/tables/overall.md").read_text("utf-8")
    assert "On my_data" in Path("results/report.html").read_text("utf-8")
    Path("example_agent.py").write_text(Path("example_agent.py").read_text().replace("return max(", "return min("))
    shell("dvc", "repro", "aggregate@mine").ok()
    assert metrics("results/runs/mine")["score"] < 0.2
