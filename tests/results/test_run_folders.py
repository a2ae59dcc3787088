import csv
import errno
import json
import os
from pathlib import Path

import pytest
from result_files import save, zep
from stand_in import error
from support import conversation, locomo_file, read_json, read_lines, sums

from memtrial.io.files import replacing
from memtrial.results.run_folder import find_runs


@pytest.fixture
def run(shared_run):
    shared_run("dataset.limit=20", "out=a")
    return Path("a")


@pytest.mark.parametrize("name", ["notes.txt", "config.yaml", ".env"])
def test_a_folder_with_other_files_is_never_overwritten(memtrial, paid, provider, name):
    Path("mine").mkdir()
    Path("mine", name).write_text("keep: me")
    memtrial("run", *paid, "out=mine").refused("not a run folder")
    memtrial("run", *paid, f"out=mine/{name}/below").refused("Cannot write")
    assert [(path.name, path.read_text()) for path in Path("mine").iterdir()] == [(name, "keep: me")]
    assert not provider.calls


def test_a_failed_write_leaves_the_old_file():
    Path("f").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(Path("f")) as file:
        file.write(b"new")
        raise ZeroDivisionError
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("f", "old")]


@pytest.mark.parametrize("files_that_fit", [0, 2, 6])
def test_a_disk_that_fills_while_a_run_replaces_another_leaves_the_earlier(memtrial, run, monkeypatch, files_that_fit):
    def contents():
        return {path.name: path.read_bytes() for path in run.iterdir() if path.is_file()}

    def fsync(descriptor):
        if any(os.path.samestat(os.fstat(descriptor), path.stat()) for path in run.iterdir()):
            written.add(os.fstat(descriptor).st_ino)
            if len(written) > files_that_fit:
                raise OSError(errno.ENOSPC, "No space left on device")

    (run / "notes.txt").write_text("mine")
    before, written = contents(), set()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        result = memtrial("run", "dataset.limit=5", "system=none", "out=a")
    assert (result.status, "the disk is full" in result.err) == (3, True)
    assert contents() == before
    memtrial("run", "dataset.limit=5", "system=none", "out=a").ok()
    assert (len(read_lines(run / "answers.jsonl")), (run / "notes.txt").read_text()) == (5, "mine")


def test_an_incomplete_run_leaves_no_stale_file_of_the_run_before(memtrial, run, paid, provider):
    provider.script = lambda call: error(402, None)
    assert memtrial("run", *paid, "out=a").status == 3
    assert not (run / "eval_results.json").exists()
    memtrial("verify", run).ok()


def test_a_context_is_stored_once(run):
    assert [len(line["contexts"]) for line in read_lines(run / "contexts.jsonl")] == [1, 1]
    assert "=== Session 8" not in (run / "answers.jsonl").read_text()


def test_verify_names_a_changed_or_lost_file_but_passes_one_not_built(memtrial, run):
    assert "6 files intact" in memtrial("verify").ok().out
    (run / "answers.jsonl").unlink()
    assert "not built: a: answers.jsonl" in memtrial("verify").ok().out
    (run / "scores.jsonl").write_text("")
    (run / "metrics.json").unlink()
    result = memtrial("verify")
    assert result.status == 1
    assert "MISMATCH: a/scores.jsonl" in result.out
    assert "MISMATCH: a/metrics.json" in result.out


@pytest.mark.parametrize("content", [None, "", "rubbish"])
def test_verify_is_not_fooled_by_losing_the_sums(memtrial, run, content):
    (run / "SHA256SUMS").unlink()
    if content is not None:
        (run / "SHA256SUMS").write_text(content)
    assert memtrial("verify").status == 1


def test_verify_with_nothing_to_check_does_not_pass(memtrial):
    memtrial("verify").refused("no SHA256SUMS")


def test_a_newer_format_is_refused(memtrial, run):
    (run / "config.yaml").write_text("memtrial_format: 2")
    memtrial("export", run, "--format", "csv", "--out", "x.csv").refused("newer memtrial")


def test_export_to_answer_results(memtrial, paid, provider):
    provider.script = lambda call: error(400, "strange") if call.question == "Dog?" else None
    dataset = locomo_file(conversation(("Cat?", "Mochi"), ("Dog?", "é")))
    memtrial("run", *paid[:2], *dataset, "allow_failed=1", "out=a").ok()
    assert "incomplete" in memtrial("export", "a", "--format", "answer_results.json", "--out", "x.json").ok().err
    first, second = rows = read_json("x.json")
    assert Path("x.json").read_text("utf-8") == json.dumps(rows, indent=2, ensure_ascii=False)
    assert first == {
        "question_id": "locomo_0_qa0",
        "question": "Cat?",
        "golden_answer": "Mochi",
        "generated_answer": "Cat?",
        "formatted_context": "=== Session 1 (1:56 pm on 8 May, 2023) ===\n[13:56:00] Ada: My cat is called Mochi.\n",
        "category": "4",
        "conversation_id": "locomo_0",
        "prompt_tokens": len(provider.calls[0].prompt) // 4,
        "completion_tokens": 5,
    }
    assert (second["generated_answer"], second["status"]) == (None, "rejected")
    memtrial("export", "a", "--format", "eval_results", "--out", "x.json").refused("incomplete")


def test_export_to_csv_keeps_text_as_text(memtrial):
    memtrial("run", *locomo_file(conversation(("=1+1", "007"), ('a,"b"\nc', "NA"))), "out=a").ok()
    memtrial("export", "a", "--format", "CSV", "--out", "x.csv").ok()
    with Path("x.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["question"], row["gold"], row["score"]) for row in csv.DictReader(file)]
    assert rows == [("'=1+1", "007", "0.0"), ('a,"b"\nc', "NA", "0.0")]


def test_export_refuses_bad_usage(memtrial, run):
    before = sums(run)
    memtrial("export", run, "--format", "xml", "--out", "x").refused("answer_results, csv")
    memtrial("export", ".", "--format", "csv", "--out", "x").refused("not a run folder")
    memtrial("export", run, "--format", "csv", "--out", run / "SHA256SUMS").refused("part of the run")
    assert sums(run) == before


def kept_in(result):
    return [Path(line.rpartition(" in ")[2]) for line in result.err.splitlines() if "is kept in" in line]


def test_a_run_that_another_replaces_is_kept_where_no_table_finds_it(memtrial, run, paid, provider):
    before = sums(run)
    provider.script = lambda call: error(402, None)
    (kept,) = kept_in(memtrial("run", *paid, "trial=1", "out=a"))
    assert sums(kept) == before
    provider.script = lambda call: None
    assert kept_in(memtrial("run", *paid, "trial=1", "out=a").ok()) == [], "it only finishes that run"
    assert kept_in(memtrial("run", *paid, "trial=1", "out=a").ok()) == []
    finished = sums(run)
    (second,) = kept_in(memtrial("import", save(zep()), "--no-dataset", "--out", "a").ok())
    assert (sums(kept), sums(second)) == (before, finished)
    assert [found.path for found in find_runs([Path()])] == [run]
    memtrial("verify", kept).ok()


def test_a_second_sweep_sets_aside_the_jobs_of_the_first(memtrial):
    sweep = ["run", "-m", "dataset.limit=5", "out=s"]
    memtrial(*sweep, "system=bm25,none").ok()
    memtrial("run", "dataset.limit=5", "out=s/mine").ok()
    before = sums("s/system=none")
    (kept,) = kept_in(memtrial(*sweep, "system=bm25,recent").ok())
    assert [run.label for run in find_runs([Path("s")])] == ["mine", "system=bm25", "system=recent"]
    assert sums(kept) == before


def test_tables_find_the_runs_that_rejudging_wrote(memtrial, run):
    memtrial("audit", run, "--rejudge", "judge=lexical,locomo_f1", "--out", "judged").ok()
    assert memtrial("tables", "judged", "--out", "t").ok().out.count("judge=") == 2


def test_the_shards_of_a_run_may_come_from_two_sweeps(memtrial):
    for shards in ("shard=0,1", "shard=2,3"):
        memtrial("run", "-m", "dataset.conversations=4", shards, "shards=4", "out=s").ok()
    memtrial("merge", "s", "--out", "whole").ok()
