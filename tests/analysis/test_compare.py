import json
import random
import statistics
from pathlib import Path

import pytest
from result_files import ROWS, eval_results, save, scored_run, small_dataset
from scipy import stats
from support import SHARED, bench_file, episode, metrics, needs_mirror, needs_reference, read_json, shell

from memtrial.analysis.paired import compare_pair, holm
from memtrial.analysis.scored import Arm, Scored
from memtrial.records import Answer
from memtrial.results.run_folder import RunFolder


def compared(memtrial, *runs):
    return json.loads(memtrial("compare", *runs, "--json").ok().out)


def test_a_pair_agrees_with_a_t_test_on_equal_episodes(memtrial):
    scored_run(memtrial, "a", [[1, 1, 1, 1], [1, 1, 1, 0], [1, 1, 0, 0]])
    scored_run(memtrial, "b", [[0, 0, 0, 1], [1, 0, 0, 1], [1, 0, 0, 0], [1]])
    pair, test = compared(memtrial, "a", "b"), stats.ttest_1samp([3 / 4, 1 / 4, 1 / 4], 0)
    assert (pair["questions"], pair["only_a"], pair["only_b"]) == (12, 6, 1)
    assert (pair["difference"], pair["p"], pair["mcnemar_p"]) == pytest.approx((5 / 12, test.pvalue, 16 / 128))
    assert (pair["ci95"]["low"], pair["ci95"]["high"]) == pytest.approx(
        (test.confidence_interval().low, 1)
    )  # no gap is above 1
    assert pair["detectable"] == pytest.approx((4.3027 + 1.0607) / 6, abs=1e-4)
    assert [flip["id"] for flip in pair["flipped"] if flip["passed"] == "b"] == ["1-3"]
    shown = memtrial("compare", "b", "a").ok().out
    assert shown.startswith("a and b cannot be told apart: the gap is 41.67 points")
    assert "12 scored questions are shared, of 13 in b and 12 in a" in shown


def test_the_interval_covers_95_percent_with_ten_uneven_episodes_and_the_unclustered_one_does_not(memtrial):
    run = RunFolder(Path(scored_run(memtrial, "a", [[1]])))
    sizes, draw, true_gap, rounds = [15, 8, 15, 20, 18, 12, 15, 19, 16, 16], random.Random(0), 0.1, 600
    blank = {"category": "c", "golds": (), "answer": "", "status": "ok"}
    answers = [
        Answer(id=f"{e}-{n}", episode=str(e), question="", **blank) for e, size in enumerate(sizes) for n in range(size)
    ]
    clustered = unclustered = 0
    for _ in range(rounds):
        gaps = [true_gap + draw.uniform(-0.4, 0.4) for _ in sizes]
        a = [Scored(q, (float(draw.random() < 0.5 + gaps[int(q.episode)]),)) for q in answers]
        b = [Scored(q, (float(draw.random() < 0.5),)) for q in answers]
        interval = compare_pair(Arm("a", run.config.dataset, a), Arm("b", run.config.dataset, b)).ci95
        clustered += interval.low <= true_gap <= interval.high
        each = [x.score - y.score for x, y in zip(a, b, strict=True)]
        unclustered += abs(statistics.fmean(each) - true_gap) <= 1.976 * statistics.stdev(each) / len(each) ** 0.5
    assert 0.925 < clustered / rounds < 0.975
    assert unclustered / rounds < 0.85


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_a_ranking_shows_ties_and_corrects_for_the_number_of_pairs(memtrial):
    scored_run(memtrial, "low", [[0, 0, 0, 0]] * 5)
    scored_run(memtrial, "middle", [[1, 0, 0, 0]] * 3 + [[1, 1, 0, 0], [0, 0, 0, 0]])
    scored_run(memtrial, "twin", [[0, 1, 0, 0]] * 3 + [[0, 0, 0, 0], [1, 1, 0, 0]])
    scored_run(memtrial, "high", [[1, 1, 1, 1]] * 5)
    assert compared(memtrial, "middle", "low")["significant"]
    ranking = compared(memtrial, "low", "middle", "twin", "high")["ranking"]
    assert [(row["rank"], row["run"], row["tied_with"]) for row in ranking] == [
        (1, "high", []),
        (2, "middle", ["twin", "low"]),
        (2, "twin", ["middle", "low"]),
        (4, "low", ["middle", "twin"]),
    ]


def test_protocol_differences_are_listed_and_a_grid_gives_each_factors_effect(memtrial):
    memtrial(
        "run", "-m", "system=bm25", "system.top_k=1,10", "model.lines=1,3", "dataset.conversations=3", "out=g"
    ).ok()
    runs = {(k, n): f"g/system.top_k={k},model.lines={n}" for k in (1, 10) for n in (1, 3)}
    one = compared(memtrial, runs[10, 3], runs[1, 3])
    assert one["protocol_differences"] == {"system": ["bm25 (top_k=10)", "bm25 (top_k=1)"]}
    assert "Warning" not in memtrial("compare", runs[10, 3], runs[1, 3]).ok().out
    assert "more than one way (system, model)" in memtrial("compare", runs[10, 3], runs[1, 1]).ok().out
    effects = {str(e["with"]): e["difference"] for e in compared(memtrial, "g")["factors"] if e["factor"] == "system"}
    gaps = [metrics(runs[10, n])["score"] - metrics(runs[1, n])["score"] for n in (1, 3)]
    assert list(effects.values()) == pytest.approx([sum(gaps) / 2, *gaps])
    assert compared(memtrial, *list(runs.values())[:3])["factors"] == []
    memtrial("run", "system=none", "dataset.conversations=2", "out=fewer").ok()
    assert {"dataset", "subset", "system"} <= set(compared(memtrial, runs[1, 1], "fewer")["protocol_differences"])


def test_runs_of_other_questions_are_not_paired_by_their_ids(memtrial):
    for name in ("a", "b"):
        Path(f"{name}.csv").write_text(
            f"context,question,answer\nyes,{'Is it so' if name == 'a' else 'Why not'}?,yes\n"
        )
        memtrial("run", "dataset=file", f"dataset.path={name}.csv", f"out={name}").ok()
    memtrial("compare", "a", "b").refused("share no scored question")
    memtrial("compare", "a").refused("Name another")
    Path("a/scores.jsonl").write_text("")
    memtrial("compare", "a", "a").refused("was changed")


def test_subtasks_weigh_in_a_difference_as_in_the_score(memtrial):
    rows = [episode("eventqa", *[("Sky?", "green")] * 3), episode("factconsolidation_sh", ("Sky?", "red"))]
    memtrial("run", "-m", *bench_file(*rows), "system=full_context,none", "out=g").ok()
    assert compared(memtrial, "g")["difference"] == metrics("g/system=full_context")["score"] == 0.5


def test_trials_are_pooled_with_their_spread_apart(memtrial, provider, judged):
    for trial, passing in enumerate(("Said: Wh", "Said: What", "Said: Where")):
        provider.script = lambda call, p=passing: ("CORRECT" if p in call.prompt else "WRONG") if call.judging else None
        memtrial("run", *judged, "judge.repeats=1", f"trial={trial}", f"out=t/trial={trial}").ok()
    scores = [metrics(f"t/trial={trial}")["score"] for trial in range(3)]
    memtrial("run", "system=none", "dataset.conversations=2", "out=floor").ok()
    result = compared(memtrial, "t", "floor")
    assert result["runs"] == ["all (3 trials)", "floor"]
    assert result["difference"] == result["trials"][0]["score"] == pytest.approx(statistics.mean(scores))
    assert result["trials"][0]["trial_deviation"] == pytest.approx(statistics.stdev(scores))
    assert "Trial deviation" in memtrial("compare", "t").ok().out
    assert compared(memtrial, "t/trial=0", "t/trial=1")["difference"] == pytest.approx(scores[0] - scores[1])
    assert compared(memtrial, "t/trial=0", "t/trial=0")["trials"] == []


def test_a_run_is_compared_across_commits_and_a_drop_fails(memtrial):
    git = ["git", "-c", "user.name=T", "-c", "user.email=t@example.invalid"]
    scored_run(memtrial, "run", [[1, 1, 1, 1]] * 4)
    memtrial("compare", "run", "HEAD:run").refused("REV:RUN")
    shell(*git, "init").ok()
    Path(".dvc").mkdir()
    Path(".dvc/config").write_text("[core]\nanalytics = false\ncheck_update = false\n")
    Path(".dvc/.gitignore").write_text("/cache\n/tmp\n")
    shell("dvc", "add", "run/answers.jsonl", "run/scores.jsonl").ok()
    shell(*git, "add", ".").ok()
    shell(*git, "commit", "-m", "First").ok()
    scored_run(memtrial, "run", [[1, 0, 0, 0]] * 3 + [[0, 0, 0, 0]])
    assert compared(memtrial, "run", "HEAD:run")["difference"] == -13 / 16
    dropped = memtrial("compare", "run", "HEAD:run", "--fail-if-worse")
    assert (dropped.status, dropped.err) == (
        1,
        "run is significantly worse than HEAD:run, by the paired test across episodes and by the sign test within "
        "these episodes (13 fell and 0 rose, p = 0.00024).\n",
    )
    memtrial("compare", "HEAD:run", "run", "--fail-if-worse").ok()
    memtrial("compare", "run", "nowhere:run").refused("nowhere")
    memtrial("compare", "run", "HEAD:other").refused("other/config.yaml")
    scored_run(memtrial, "run", [[1, 1, 1, 0]] + [[1, 1, 1, 1]] * 3)
    memtrial("compare", "run", "HEAD:run", "--fail-if-worse").ok()
    scored_run(memtrial, "run", [[1, None, None, None]] * 4)
    assert memtrial("compare", "run", "HEAD:run", "--fail-if-worse").status == 3


def test_tables_take_a_baseline(memtrial):
    scored_run(memtrial, "a", [[1, 1], [1, 0]])
    scored_run(memtrial, "b", [[0, 0], [1, 0]])
    memtrial("tables", "a", "b", "--baseline", "b", "--columns", "run,score", "--out", "t").ok()
    assert "+50.00 | -100.0 to +100.0 |" in Path("t/overall.md").read_text("utf-8")
    assert "+50.00" in Path("t/differences.tex").read_text("utf-8")
    memtrial("tables", "a", "--baseline", "t", "--out", "t").refused("not a run folder")


@needs_mirror
@needs_reference
def test_the_published_grid_gives_the_reference_values(memtrial, mirror):
    expected = read_json(SHARED / "expected/locomo-full-context.json")
    for name in expected["runs"]:
        memtrial("import", mirror / f"locomo-audit/{name}/eval_results.json", "--out", f"g/{name}").ok()
    for names, values in expected["pairs"].items():
        pair = compared(memtrial, *(f"g/{name}" for name in names.split(" minus ")))
        assert {end: pair["ci95"][end] for end in ("low", "high")} == pytest.approx(values.pop("ci95"))
        assert {key: pair[key] for key in values} == pytest.approx(values, rel=1e-9, abs=0)
    effects = [e for e in compared(memtrial, "g")["factors"] if e["with"] == {"model": "gpt-4.1-mini"}]
    assert [(e["level"], round(100 * e["difference"], 2)) for e in effects] == [("cot", 10.67)]
    sound = expected["runs"]["gpt-4o-mini-cot"]["score_without_99_faulty_golds"]
    shown = memtrial("audit", "g/gpt-4o-mini-cot").ok().out
    assert f"in 99 questions. Without them the score is {sound:.2%}" in shown


def test_one_file_read_by_other_columns_is_not_paired_by_its_ids(memtrial):
    Path("d.csv").write_text("context,question,other,answer\nabc,What?,Who?,abc\nabc,Why?,Why?,x\n")
    memtrial("run", "dataset=file", "dataset.path=d.csv", "out=a").ok()
    memtrial("run", "dataset=file", "dataset.path=d.csv", "dataset.columns.question=other", "out=b").ok()
    pair = compared(memtrial, "a", "b")
    assert pair["questions"] == 1
    assert any("read different data" in warning for warning in pair["warnings"])


def test_episodes_come_from_the_run_that_has_them_in_either_order(memtrial):
    scored_run(memtrial, "a", [[1, 1, 1], [1, 0, 0], [0, 0, 0]])
    Path("b.csv").write_text("id,p,v\n" + "".join(f"{e}-{n},x,0\n" for e in range(3) for n in range(3)))
    memtrial("import", "b.csv", "--map=id=id", "--map=prediction=p", "--map=verdict=v", "--out", "b").ok()
    for pair in (compared(memtrial, "a", "b"), compared(memtrial, "b", "a")):
        assert pair["se"] == pytest.approx(stats.sem([1, 1 / 3, 0]))
        assert any("lacks the text of 9 questions" in warning for warning in pair["warnings"])


def test_what_weakens_a_comparison_is_said(memtrial):
    for name, verdicts in {"a": [[1, 1], [1, 1]], "b": [[1, 0], [1, 0]], "short": [[1, 1]]}.items():
        scored_run(memtrial, name, verdicts)
    assert "take the questions as independent" in memtrial("compare", "a", "b").ok().out
    ranked = memtrial("compare", "a", "b", "short").ok().out
    assert "2 scored questions are shared, of 4 in a and 2 in short and 4 in b" in ranked
    assert "holds for that episode only" in ranked
    other = [(*ROWS[0][:2], "What colour is the sky?", "blue", "blue", True), *ROWS[1:]]
    for name, rows in {"altered": other, "sound": ROWS, "part": ROWS[:3]}.items():
        memtrial("import", save(eval_results(rows)), *small_dataset(), "--out", name).ok()
    assert "altered was imported with 1 altered row" in memtrial("compare", "altered", "sound").ok().out
    assert "Not on the whole benchmark: part (subset: 3 of" in memtrial("compare", "part", "sound").ok().out


def test_two_options_of_one_part_are_two_factors(memtrial, provider, judged):
    memtrial("run", "dataset.limit=4", "out=a").ok()
    sweep = ["judge.model=x,y", "judge.temperature=0,1", "judge.repeats=1", "out=grid"]
    memtrial("run", "-m", *judged[1:2], *judged[3:], "system=recorded", "system.path=a", *sweep).ok()
    assert {effect["factor"] for effect in compared(memtrial, "grid")["factors"]} == {
        "judge.model",
        "judge.temperature",
    }


def test_a_files_judge_of_the_same_model_is_not_known_to_differ(memtrial, provider, judged):
    memtrial("import", save(eval_results(metadata={"judge_model": "m"})), *small_dataset(), "--out", "a").ok()
    again = [*judged[1:2], *judged[3:], "system=recorded", "system.path=a", "judge.repeats=1"]
    for model, where in {"m": "protocol_unknowns", "other": "protocol_differences"}.items():
        memtrial("run", *again, f"judge.model={model}", "out=b").ok()
        assert "judge" in compared(memtrial, "a", "b")[where]


def test_two_classes_of_one_file_differ_in_their_system_alone(memtrial):
    Path("mine.py").write_text("class A:\n    reset = ingest = query = str\nclass B(A): pass")
    memtrial("run", "-m", "system=custom", "system._target_=mine.A,mine.B", "dataset.limit=3", "out=a").ok()
    result = compared(memtrial, "a")
    assert result["protocol_differences"] == {"system": ["custom (class=mine.A)", "custom (class=mine.B)"]}
    assert result["protocol_unknowns"] == {}


def test_a_gate_with_no_other_side_is_refused(memtrial, provider, paid):
    memtrial("run", "-m", *paid, "dataset.limit=2", "trial=1,2,3", "out=trials").ok()
    memtrial("compare", "trials", "--fail-if-worse").refused("nothing to hold them against")


def test_a_run_of_other_questions_gets_a_dash_beside_a_baseline(memtrial):
    runs = scored_run(memtrial, "a", [[1], [0]]), scored_run(memtrial, "b", [[1], [1]])
    memtrial("run", "dataset.limit=2", "out=other").ok()
    shown = memtrial("tables", *runs, "other", "--baseline", "a", "--out", "t").ok().out
    assert "+50.00" in shown
    assert "other shares no scored question with it." in shown
