"""What users stored in each format version still opens. The fixtures came from a stand-in, and are never rewritten."""

import os
import shutil
from pathlib import Path

import pytest
from support import ROOT, metrics, read_json, read_lines

from memtrial.llm import cache
from memtrial.results import run_folder

FIXTURES = sorted(ROOT.glob("tests/fixtures/format-*"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def stored(request):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)


def test_every_version_has_a_fixture():
    newest = max(run_folder.FORMAT, cache.FORMAT)
    assert {path.name for path in FIXTURES} == {f"format-{n}" for n in range(1, newest + 1)}


def test_the_run_folder_opens_whole(memtrial, stored):
    memtrial("verify", "run").ok()
    assert "66.67" in memtrial("tables", "run", "--out", "tables").ok().out
    memtrial("export", "run", "--format", "answer_results", "--out", "rows.json").ok()
    assert read_json("rows.json")[2]["formatted_context"] == "Rex lives in Zürich."
    memtrial("audit", "run").ok()
    memtrial("run", "system=recorded", "system.path=run", "out=again").ok()
    memtrial("compare", "run", "again").ok()


def test_the_reply_cache_still_spares_every_call(memtrial, stored):
    os.environ.update(MEMTRIAL_CACHE="cache", MEMTRIAL_NO_CALLS="1")
    memtrial("run", *Path("overrides.txt").read_text().split(), "judge.model=gpt-4o-mini", "out=again").ok()
    assert metrics("again")["score"] == metrics("run")["score"] == 2 / 3
    assert [row["answer"] for row in read_lines("again/answers.jsonl")] == [
        row["answer"] for row in read_lines("run/answers.jsonl")
    ]
