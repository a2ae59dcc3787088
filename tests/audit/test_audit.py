import csv
import json
import os
import random
from dataclasses import replace
from pathlib import Path

import pytest
from result_files import ROWS, eval_results, pin, save, scored_run, small_dataset, zep
from stand_in import completion, error
from support import KEY, metrics, needs_mirror, read_lines, sums

from memtrial.analysis.scored import arm_of
from memtrial.audit.agreement import across_judges, agreement, corrected_score
from memtrial.audit.findings import audit
from memtrial.audit.output import rejudged_sentences
from memtrial.results.run_folder import RunFolder


def warnings(run, *others):
    return [f.text for f in audit(RunFolder(Path(run)), [RunFolder(Path(other)) for other in others]) if f.warning]


def pin_faulty_golds():
    def fault(row, kind, correct):
        id = f"locomo_{row[0]}_qa{row[1]}"
        return {"question_id": id, "question": row[2], "golden_answer": row[3], "error_type": kind} | {
            "correct_answer": correct
        }

    faults = [
        (ROWS[1], "TEMPORAL_ERROR", "2020"),
        (ROWS[3], "HALLUCINATION", "Bergen"),
        (ROWS[4], "WRONG_CITATION", ""),
    ]
    pin("locomo-errors", [fault(*entry) for entry in faults])


@pytest.fixture
def strict(provider):
    """The strict judge on a stand-in that passes an answer with the gold in it, or any that says "Bluff"."""

    def mark(call):
        gold, said = (call.prompt.rpartition(f"\n{n} answer: ")[2].partition("\n")[0] for n in ("Gold", "Generated"))
        return json.dumps({"label": "CORRECT" if gold in said or "Bluff" in said else "WRONG"})

    os.environ["OPENAI_API_KEY"], provider.script = KEY, mark
    return ["judge=strict", "judge.repeats=1", f"provider.base_url={provider.url}"]


def test_a_sound_run_has_no_warning_and_controls_are_measured(memtrial):
    memtrial("run", "-m", "system=none,bm25,oracle,full_context", "out=g").ok()
    assert "No check gives a warning." in memtrial("audit", "g/system=bm25").ok().out
    gap = 100 * metrics("g/system=bm25")["score"]
    shown = memtrial("audit", "g/system=bm25", "--against", "g").ok().out
    assert f"It is {gap:.2f} points (95% interval" in shown
    assert "above the no-memory control, system=none." in shown
    assert any("below the full-context control" in text for text in warnings("g/system=none", "g/system=full_context"))


def test_failed_and_cut_off_answers_and_split_verdicts_are_found(memtrial, provider, judged):
    def script(call):
        if call.judging:
            return "CORRECT" if call.number % 2 else "WRONG"
        return error(400, "content_filter") if call.number == 0 else completion(call, call.question, "length")

    provider.script = script
    memtrial("run", *judged, "concurrency=1", "allow_failed=9", "out=a").ok()
    found = " ".join(warnings("a"))
    assert "1 of 28 questions have no score" in found
    assert "27 of 28 answers (96.4%) are cut off" in found
    assert "3 repeats disagree on 27 of 27" in found


def test_zeros_that_hold_the_gold_empty_passes_and_length_are_found(memtrial):
    scored_run(memtrial, "zeros", [[0] * 5, [0] * 5], said="It is gold.")
    assert warnings("zeros") == [
        "uncategorized scores 0.0%, yet 100.0% of its 10 answers contain the gold: 10 of those were scored 0."
    ]
    assert "scored 0: It is gold." in memtrial("audit", "zeros").ok().out
    scored_run(memtrial, "empty", [[1, 0]], said=" ")
    assert warnings("empty") == ["2 of 2 answers (100.0%) are empty, and the judge passed 1 of them."]
    scored_run(memtrial, "wordy", [[1] * 5, [1] * 5], said="It may well be one thing or another.")
    assert "average 8.0 words against 3.0 for zeros" in warnings("wordy", "zeros")[0]
    rows = [{"id": n, "said": "word " * n, "ok": n > 10} for n in range(1, 21)]
    memtrial("import", save(rows), "--map=id=id", "--map=prediction=said", "--map=verdict=ok", "--out", "long").ok()
    assert "shortest (up to 5 words) score 0.0%, and the 5 longest (from 16) score 100.0%" in warnings("long")[0]


@pytest.mark.parametrize("with_dataset", [True, False])
def test_faulty_golds_are_set_apart_or_corrected(memtrial, with_dataset):
    memtrial("import", save(zep()), *(small_dataset() if with_dataset else []), "--out", "a").ok()
    assert "list of LoCoMo's faulty golds is not at hand" in memtrial("audit", "a").ok().out
    pin_faulty_golds()
    shown = memtrial("audit", "a").ok().out
    assert "in 2 questions. Without them the score is 100.00%, not 80.00%. 1 of the run's passes rest" in shown
    memtrial("run", "-m", "system=recorded", "system.path=a", "system.answer_key=original,corrected", "out=g").ok()
    pair = json.loads(memtrial("compare", "g", "--json").ok().out)
    assert pair["protocol_differences"] == {"answer key": ["corrected", "original"]}
    assert [(flip["gold"], flip["passed"]) for flip in pair["flipped"]] == [("2020", "a"), ("Bergen", "b")]


def test_recorded_answers_are_judged_again_with_or_without_the_dataset_named(memtrial, provider, judged):
    memtrial("run", *judged, "dataset.sample=10", "out=a").ok()
    provider.reset()
    memtrial("run", "system=recorded", "system.path=a", "out=b").ok()
    kept = ("id", "golds", "answer", "model", "prompt_tokens")
    assert [[a[k] for k in kept] for a in read_lines("b/answers.jsonl")] == [
        [a[k] for k in kept] for a in read_lines("a/answers.jsonl")
    ]
    for again in (["dataset=synthetic"], ["dataset=synthetic", "dataset.conversations=2", "dataset.sample=10"]):
        memtrial("run", *again, "system=recorded", "system.path=a", "out=c").ok()
        assert sums("c") == sums("b")
    assert set(json.loads(memtrial("compare", "a", "b", "--json").ok().out)["protocol_differences"]) == {
        "judge",
        "repeats",
    }
    memtrial("run", *judged[1:], "system=recorded", "system.path=b", "dataset.limit=4", "judge.model=x", "out=d").ok()
    assert (len(provider.answers), len(provider.verdicts), metrics("d")["questions"]) == (0, 12, 4)
    recorded = ["run", "system=recorded", "system.path=a"]
    memtrial(*recorded, "dataset=locomo").refused("a run of synthetic, not locomo")
    memtrial(*recorded, "out=a").refused("would replace")
    memtrial(*recorded, "system.answer_key=corrected").refused("locomo only")
    memtrial("run", "system=recorded", "system.path=nowhere").refused("not a run folder")
    Path("a/answers.jsonl").write_text(Path("d/answers.jsonl").read_text("utf-8"), "utf-8")
    memtrial(*recorded).refused("was changed")


@pytest.mark.parametrize("dataset", [[], ["dataset=locomo"]])
def test_a_file_imported_without_its_dataset_is_judged_as_a_subset(memtrial, dataset):
    memtrial("import", save(zep()), "--out", "a").ok()
    shown = memtrial("run", *dataset, "system=recorded", "system.path=a", "out=b").ok().out
    assert (metrics("b")["score"], metrics("b")["complete"]) == (0.6, True)
    assert "subset: 5 of 1,540" in shown


def test_rejudging_estimates_first_and_shows_a_ranking_that_does_not_hold(memtrial, provider, strict):
    scored_run(memtrial, "vague", [[1, 1]] * 4, said="Something shiny")
    scored_run(memtrial, "exact", [[1, 0]] * 4, said="gold")
    command = ["audit", "vague", "exact", "--rejudge", *strict]
    assert "takes 16 new calls" in memtrial(*command, "--estimate").ok().out
    assert provider.calls == []
    shown = memtrial(*command, "--out", "again").ok()
    assert shown.out.startswith("The ranking depends on the judging. With judge=strict, exact moves ahead of vague.")
    assert (len(provider.calls), metrics("again/exact/judge=strict")["score"]) == (16, 1)
    result = json.loads(memtrial(*command, "--json").ok().out)
    assert result["agreement"] == [
        {"a": "as stored", "b": "judge=strict", "answers": 16, "agreement": 0.25, "kappa": -0.5}
    ]
    assert len(provider.calls) == 16
    scored_run(memtrial, "vague", [[0, 0]] * 4, said="Something shiny")
    assert "holds under every" in memtrial("audit", "vague", "exact", "--rejudge", "judge=lexical,locomo_f1").ok().out
    provider.script = lambda call: error(402, "insufficient_quota")
    stopped = memtrial(*command, "judge.model=other")
    assert (stopped.status, stopped.out) == (3, "")


def test_a_judge_is_calibrated_on_wrong_answers_and_on_the_golds(memtrial, provider, strict):
    for kind, bluffs in (("specific", 1), ("vague", 3)):
        rows = [(*row[:4], "Bluff" if n < bluffs else f"Not {n}", n == 0) for n, row in enumerate(ROWS)]
        pin(f"wrong-answers-{kind}", eval_results(rows))
    published = memtrial("audit", "--calibrate").ok().out
    assert published.startswith("The published LoCoMo judge accepts 20.00% of specific wrong answers and 20.00%")
    assert provider.calls == []
    shown = memtrial("audit", "--calibrate", *strict).ok().out
    assert "accepts 20.00% of specific wrong answers and 60.00% of vague ones, and rejects 0.00% of the golds" in shown


def test_a_sample_is_labelled_in_a_spreadsheet_and_corrects_the_score(memtrial):
    scored_run(memtrial, "a", [[1, 1, 1, 0]] * 10, said="=1+1")
    for name, seed in (("sheet", 0), ("same", 0), ("other", 1)):
        memtrial("audit", "a", "--sample", 20, "--seed", seed, "--out", f"{name}.csv").ok()
    assert Path("sheet.csv").read_bytes() == Path("same.csv").read_bytes() != Path("other.csv").read_bytes()
    memtrial("audit", "a", "--sample", 5, "--out", "sheet.csv").refused("may hold someone's labels")
    memtrial("audit", "a", "--labels", "sheet.csv").refused("no labels")
    header, *rows = csv.reader(Path("sheet.csv").read_text("utf-8-sig").splitlines())
    assert (header, rows[0][3]) == (["key", "question", "gold", "answer", "label"], "'=1+1")
    for row in rows:
        row[4] = "Wrong" if row[1][-2] in "23" else "yes"
    overturned = sum(row[1][-2] == "2" for row in rows)
    Path("done.csv").write_text("\r\n".join(["My labels", *(";".join(row) for row in (header, *rows))]), "utf-16")
    result = json.loads(memtrial("audit", "a", "--labels", "done.csv", "--json").ok().out)
    assert (result["passed_wrongly"], result["failed_wrongly"]) == (overturned, 0)
    assert result["score"] == pytest.approx(0.75 - overturned / 20)
    assert result["ci95"]["low"] < 0.5 < result["ci95"]["high"]
    assert memtrial("audit", "a", "--labels", "done.csv").ok().out.startswith("By your labels a scores")
    memtrial("audit", scored_run(memtrial, "b", [[1, 1, 1, 0]] * 10), "--labels", "done.csv").refused("no answer of b")
    Path("odd.csv").write_text(f"key,label\n{rows[0][0]},hmm\n")
    memtrial("audit", "a", "--labels", "odd.csv").refused("row 2", "hmm")


def test_the_corrected_scores_interval_covers_what_labelling_everything_would_give(memtrial):
    arm, draw = arm_of(RunFolder(Path(scored_run(memtrial, "a", [[1] * 32 + [0] * 8] * 10)))), random.Random(0)
    truth = {row.answer.id: float(row.passed and draw.random() > 0.1) for row in arm.rows}
    results = [corrected_score(arm, dict(draw.sample(list(truth.items()), 60))) for _ in range(300)]
    # The truth is of these very questions, so only the sample's part of the margin is put to the test.
    margins = [((r.ci95.high - r.score) ** 2 - (r.judged.ci95.high - r.judged.score) ** 2) ** 0.5 for r in results]
    errors = [abs(result.score - sum(truth.values()) / len(truth)) for result in results]
    assert 0.92 < sum(error <= margin for error, margin in zip(errors, margins, strict=True)) / 300 < 0.995


def test_kappa_is_cohens():
    first, second = [True] * 25 + [False] * 25, [True] * 20 + [False] * 5 + [True] * 10 + [False] * 15
    assert vars(agreement(first, second)) == pytest.approx({"answers": 50, "agreement": 0.7, "kappa": 0.4})


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [("", "Name a run"), ("a judge=strict", "--rejudge"), ("a --rejudge", "judge="), ("a --seed 1", "ignored")],
)
def test_flags_that_would_do_nothing_are_refused(memtrial, arguments, phrase):
    memtrial("audit", *arguments.split()).refused(phrase)


@needs_mirror
def test_the_published_verdicts_on_wrong_answers_and_masbenchs_zeros(memtrial, mirror):
    assert "10.61% of specific wrong answers and 62.81% of vague ones" in memtrial("audit", "--calibrate").ok().out
    memtrial("import", *mirror.glob("masbench/LangGraph_STM_LTM_CTX8192_Conflict*"), "--out", "a").ok()
    assert any(text.startswith("FC-SH scores 0.") for text in warnings("a"))


def test_judging_again_keeps_contexts_and_evidence_recall(memtrial):
    memtrial("run", "system=bm25", "dataset.sample=10", "out=a").ok()
    again = ["run", "system=recorded", "system.path=a", "judge=locomo_f1", "out=b"]
    memtrial(*again).ok()
    for name in ("answers.jsonl", "contexts.jsonl"):
        assert Path("a", name).read_bytes() == Path("b", name).read_bytes()
    assert metrics("b")["evidence_recall"]["score"] == metrics("a")["evidence_recall"]["score"] > 0
    assert "hold the same answers, so the gap between them is the judging's" in memtrial("compare", "a", "b").ok().out
    Path("a/contexts.jsonl").write_text("{")
    memtrial(*again).refused("contexts.jsonl was changed")
    Path("a/contexts.jsonl").unlink()
    memtrial(*again).ok()
    assert {answer["context"] for answer in read_lines("b/answers.jsonl")} == {None}
    assert metrics("b")["evidence_recall"] == metrics("a")["evidence_recall"]


def test_unjudged_runs_that_cannot_be_ranked_are_refused_before_any_call(memtrial, provider, strict):
    scored_run(memtrial, "ungraded", [[None, None]])
    memtrial("run", "dataset.limit=2", "out=other").ok()
    memtrial("audit", "ungraded", "other", "--rejudge", *strict).refused("share no scored question")
    assert not Path("outputs").exists()
    shown = memtrial("audit", "ungraded", "--against", "other").ok()
    assert "Look first at: no verdicts." in shown.out
    assert "other shares no scored question with ungraded" in shown.err


def test_a_check_that_cannot_be_made_says_so(memtrial):
    Path("t.csv").write_text("id,p,v\nlocomo_0_qa2,x,1\n")
    columns = ["--map=id=id", "--map=prediction=p", "--map=verdict=v"]
    memtrial("import", "t.csv", *columns, "--no-dataset", "--out", "a").ok()
    shown = memtrial("audit", "a").ok().out
    assert "Faulty golds: Not checked, as the run lacks" in shown
    assert "Answers cut off: Not checked" in shown


def test_a_swap_within_chance_is_not_a_ranking_that_depends_on_the_judge(memtrial):
    scored_run(memtrial, "a", [[1, 1], [1, 0], [0, 0]])
    scored_run(memtrial, "b", [[0, 1], [0, 0], [0, 1]])
    arms = [arm_of(RunFolder(Path(name))) for name in "ab"]
    swapped = [replace(arm, rows=other.rows) for arm, other in zip(arms, arms[::-1], strict=True)]
    first = next(rejudged_sentences(across_judges({"one": arms, "another": swapped})))
    assert first.endswith("except among runs that cannot be told apart.")


def test_answers_that_loop_are_a_finding_and_no_sign_of_length(memtrial):
    def run(name, first, score):
        rows = [{"question": f"{n}?", "prediction": "In Oslo" if n else first, "correct": score} for n in range(9)]
        memtrial("import", save(rows), "--out", name).ok()
        return RunFolder(Path(name))

    looping, terse = run("a", "It may be Oslo, or not. " * 200, 1), run("b", "In Rome", 0)
    found = {finding.check: finding for finding in audit(looping, [terse])}
    assert (
        "1 answer of 1,200 words mostly repeats the same text, and the judge passed 1"
        in found["Answers that loop"].text
    )
    assert (len(found["Answers that loop"].examples), found["Length against others"].warning) == (1, False)
    essay = run("c", " ".join(f"word{n}" for n in range(1200)), 1)
    assert "Answers that loop" not in [finding.check for finding in audit(essay)]
