"""What the report concludes, ranks and pairs, and its sections on diagnosis, sweeps and probes."""

import json
import re
from pathlib import Path

from reports import Page, embedded, vendor_file
from result_files import scored_run
from support import ROOT, metrics, read_json

from memtrial.report.build import build_report
from memtrial.results.run_folder import find_runs


def tables_of(report, section):
    (found,) = (each for each in report.sections if each.name == section)
    return [*found.tables, *(table for chart in found.charts for table in chart.tables)]


def test_only_runs_of_one_known_protocol_are_ranked_and_tested(memtrial, shared_run):
    shared_run("-m", "system=none,bm25,oracle", "dataset.conversations=3", "out=runs")
    vendor_file(memtrial, "runs/system=oracle", "theirs")
    vendor_file(memtrial, "runs/system=bm25", "others")
    memtrial("report", "runs", "theirs", "others", "--out", "r.html").ok()
    words, data = Page().words, embedded("r.html")
    computed, imported = words["ranking"].partition("The numbers")[2].split("Imported verdicts")
    assert ("Computed on" in computed, "theirs" in computed, "theirs" in imported) == (True, False, True)
    assert "system=bm25 has the highest score" in words["header"]
    assert "not ranked against 2 runs" in words["header"]
    assert "also differ in repeats" not in words["audit"]
    assert re.search(r"not known to be the same: .*model.*judge", words["audit"])
    pairs = {(data["runs"][a], data["runs"][b]): summary for a, b, summary in data["pairs"]}
    assert len(pairs) == 10
    for names, summary in pairs.items():  # two unknown judges are not one judge
        assert ("(p = " in summary) == all(name.startswith("system=") for name in names), names


def test_the_diagnosis_has_the_counts_of_the_command_and_no_zero_for_what_is_not_measured(memtrial, shared_run):
    shared_run("-m", "system=none,bm25,oracle", "dataset.conversations=3", "out=runs")
    vendor_file(memtrial, "runs/system=bm25", "theirs")
    counts = json.loads(memtrial("diagnose", "runs/system=bm25", "--json").ok().out)["counts"]
    report = build_report(find_runs([Path("runs/system=bm25"), Path("theirs")]))
    causes = [cells[0].cause for *_, cells in report.data["questions"]]
    assert {cause: causes.count(cause) for cause in counts} == counts
    _, shares = tables_of(report, "diagnosis")
    ours, theirs = (row[shares.header.index("not_retrieved")] for row in shares.rows)
    assert (ours.split()[0], theirs) == (f"{100 * counts['not_retrieved'] / 42:.2f}", "not measured")


def test_a_swept_number_gives_a_curve_for_each_system_with_its_trials_pooled(memtrial):
    swept = ["system=bm25,recent", "context.max_memories=10,2", "trial=0,1"]
    memtrial("run", "-m", *swept, "dataset.conversations=2", "out=runs").ok()
    memtrial(
        "run", "system=bm25", "context.max_memories=5", "dataset.conversations=2", "dataset.limit=9", "out=few"
    ).ok()
    (table,) = tables_of(build_report(find_runs([Path("runs"), Path("few")]), questions=False), "sweeps")
    assert table.header[1] == "context.max_memories"
    assert [[name, value, score.split()[0], *sizes] for name, value, score, *sizes in table.rows] == [
        [name, value, f"{100 * metrics(f'runs/{name},context.max_memories={value},trial=0')['score']:.2f}", "28", "2"]
        for name in ("system=bm25", "system=recent")
        for value in ("2", "10")
    ]
    trials = build_report(find_runs(Path("runs").glob("*memories=2,*")), questions=False)
    assert "sweeps" not in [section.name for section in trials.sections], "a trial is no setting"


def test_runs_on_probes_open_with_the_decision_table_whose_latency_is_never_hashed(memtrial):
    logs = f"dataset.path={ROOT / 'examples/logs.jsonl'}"
    memtrial("run", "-m", "dataset=probes", logs, "system=none,bm25", "out=runs").ok()
    memtrial("report", "runs", "--out", "r.html").ok()
    words, leaks = Page().words, read_json("runs/system=bm25/metrics.json")["leaks"]
    assert list(words)[1] == "decision"
    assert f"{leaks['count']} of {leaks['questions']}" in words["decision"]
    assert f"24 of 24 forgotten values leaked, on {leaks['count']} of" in words["header"]
    assert "p95 ms" in words["decision"]
    (table,) = tables_of(build_report(find_runs([Path("runs")]), questions=False, hashed=True), "decision")
    assert table.header[-1] == "$/1k questions"


def test_a_claim_and_an_imported_run_say_who_ran_them(memtrial):
    theirs = scored_run(memtrial, "theirs", [[1, 0]], "--run-by", "Acme")
    memtrial("report", ROOT / "results/locomo-full-context", theirs, "--out", "r.html").ok()
    words = Page().words
    assert "Zep (run by a rival, EverMind)" in words["ranking"]
    assert "for EverMemOS (run by its vendor, EverMind)" in words["header"]
    assert "theirs (run by Acme)" in words["ranking"]
    assert "key: online_api.default.answer_prompt_cot" in words["protocols"]


def test_the_diagnosis_groups_runs_by_their_judge_and_a_pair_names_both_judges(memtrial):
    memtrial("run", "-m", "system=bm25", "judge=lexical,locomo_f1", "dataset.conversations=2", "out=runs").ok()
    memtrial("report", "runs", "--out", "r.html").ok()
    drawn = Page().words["diagnosis"].partition("The numbers")[0]
    assert re.search(r"Judge: lexical.*judge=lexical.*Judge: locomo_f1.*judge=locomo_f1", drawn)
    ((_, _, summary),) = embedded("r.html")["pairs"]
    assert "judge: lexical for judge=lexical, and locomo_f1 for judge=locomo_f1" in summary


def test_a_score_that_the_audit_doubts_is_marked_in_the_figure(memtrial):
    scored_run(memtrial, "a", [[0] * 6], said="gold")
    memtrial("report", "a", "--out", "r.html").ok()
    words = Page().words["categories"]
    assert ("0.0?" in words, "A score with ? is doubtful" in words) == (True, True)


def test_the_conclusion_is_not_of_the_luckiest_trial(memtrial, paid, provider):
    for trial, right in enumerate((True, False)):
        provider.script = lambda call, right=right: call.prompt if right else "No idea"
        memtrial("run", *paid, "system=full_context", f"trial={trial}", f"out=runs/lucky,trial={trial}").ok()
    provider.script = lambda call: call.prompt
    memtrial("run", *paid, "system=bm25", "out=runs/steady").ok()
    lucky, steady = metrics("runs/lucky,trial=0")["score"], metrics("runs/steady")["score"]
    assert lucky > steady > lucky / 2
    (conclusion,) = build_report(find_runs([Path("runs")]), questions=False).conclusions
    assert f"with trials pooled, steady has the highest score, {steady:.2%}" in conclusion


def test_a_race_that_stopped_shows_its_decision_and_is_neither_crowned_nor_drawn(memtrial):
    memtrial("run", "system=none", "out=none").ok()
    memtrial("run", "system=full_context", "race=none", "out=raced").ok()
    memtrial("report", "raced", "none", "--out", "r.html").ok()
    words = Page().words
    assert re.search(r"On synthetic data, none scores 0.00%.*Race: raced is ahead of none", words["header"])
    assert "race: ahead" in words["ranking"]
    assert [name for name in ("categories", "diagnosis", "cost", "differences") if "raced" in words[name]] == []
    memtrial("report", "raced", "--out", "r.html").ok()
    assert "has only its decision" in Page().words["header"]
