"""Which runs may be ranked together, and what is said of those that do not state their protocol."""

from pathlib import Path

import pytest

from memtrial.results.comparability import by_protocol, unknowns
from memtrial.results.run_folder import RunFolder


@pytest.fixture
def runs(memtrial, shared_run):
    shared_run("-m", "system=none,bm25,oracle", "dataset.conversations=3", "out=runs")
    memtrial("run", "dataset.conversations=3", "dataset.limit=5", "out=few").ok()
    memtrial("export", "runs/system=bm25", "--format", "csv", "--out", "theirs.csv").ok()
    fields = ["--map", "id=id", "--map", "prediction=answer", "--map", "verdict=score"]
    for name in ("a", "b"):
        memtrial("import", "theirs.csv", "dataset=synthetic", "dataset.conversations=3", *fields, "--out", name).ok()
        config = Path(name, "config.yaml")
        config.write_text(config.read_text().replace("  stated: false\n", "  stated: false\n  model: gpt-5\n"))
    return [RunFolder(Path(path)) for path in ("runs/system=bm25", "a", "few", "runs/system=none", "b")]


def test_runs_are_grouped_by_how_they_were_measured_and_unknown_is_never_equal(runs):
    groups = [([run.label for run in group.runs], group.rankable) for group in by_protocol(runs)]
    assert groups == [(["system=bm25", "system=none"], True), (["a", "b"], False), (["few"], True)]
    assert "judge" in unknowns([runs[1], runs[4]]), "the same model may have had another prompt"


def test_the_audit_says_what_is_not_known(memtrial, runs):
    memtrial("import", "runs/system=bm25/eval_results.json", "--out", "bare").ok()
    said = memtrial("audit", "bare", "--against", "runs/system=none").ok().out
    assert "not known to be the same:" in said
    assert "differ in repeats" not in said
