"""A judge that passes everything gives no score."""

import json
from pathlib import Path

import pytest
from support import metrics, read_lines, sums

PASS, FAIL = (json.dumps({"label": label}) for label in ("CORRECT", "WRONG"))


def wrong_answers(provider):
    return [call for call in provider.verdicts if call.prompt.partition("Said: ")[2] != call.question]


@pytest.mark.parametrize("concurrency", [1, 64])
def test_the_stage_stops_and_so_does_a_rerun(memtrial, judged, provider, concurrency):
    provider.script = lambda call: PASS if call.judging else None
    run = ["run", *judged, f"concurrency={concurrency}", "out=a"]
    for again in ([], [], ["judge.repeats=1", "dataset.limit=3"]):
        result = memtrial(*run, *again)
        assert (result.status, metrics("a")["score"], len(wrong_answers(provider))) == (3, None, 3)
        assert "passes everything, even plainly wrong answers such as 'Not mentioned.' for " in result.err
    calls = len(provider.calls)
    assert (memtrial(*run, "system=bm25").status, len(provider.calls)) == (3, calls), "no answer is bought for it"
    provider.script = lambda call: FAIL if call.judging else None
    memtrial(*run, "judge.model=gpt-6.1-terra").ok()


def test_a_judge_that_fails_a_wrong_answer_is_tested_once_and_no_file_shows_it(memtrial, judged, provider):
    provider.script = lambda call: (FAIL if call in wrong_answers(provider) else PASS) if call.judging else None
    options = {
        "dataset": {"conversations": 2},
        "provider": {"base_url": provider.url},
        "judge": {f"{role}_prompt": {"file": f"../{role}.txt"} for role in ("system", "user")},
    }
    Path("params.yaml").write_text(
        json.dumps({"runs": {"a": {"model": "gpt-4o-mini", "judge": "locomo", "set": options}}})
    )
    for stage in ("compose", "answer a", "judge a"):
        memtrial("stage", *stage.split()).ok()
    carried = read_lines("results/runs/a/judge-replies.jsonl")
    assert sum("key" in line for line in carried) == len(provider.verdicts) - 3
    assert "giraffe" not in str(carried)
    memtrial("run", *judged, "dataset.seed=1", "out=b").ok()
    assert (metrics("b")["score"], len(wrong_answers(provider))) == (1, 3)


def test_verdicts_that_were_all_cached_cost_no_call_but_one_new_verdict_does(memtrial, judged, provider, monkeypatch):
    provider.script = lambda call: PASS if call.judging else None
    with monkeypatch.context() as patched:  # as an earlier release ran it
        patched.setattr("memtrial.pipeline.judge_check._PASSES_BEFORE_A_TEST", 1000)
        memtrial("run", *judged, "dataset.limit=25", "out=a").ok()
    provider.calls.clear()
    memtrial("run", *judged, "dataset.limit=25", "out=b").ok()
    assert (provider.calls, sums("b")) == ([], sums("a"))
    result = memtrial("run", *judged, "out=c")
    assert (result.status, "passes everything" in result.err, metrics("c")["failures"]) == (
        3,
        True,
        {"judge_lenient": 28},
    )
