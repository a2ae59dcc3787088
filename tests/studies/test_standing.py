"""`memtrial standing`: a run among others' published answers, under one judge."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml
from support import KEY, ROOT, conversation, locomo_file, metrics, needs_mirror, read_json, shell

from memtrial.config.compose import Composer
from memtrial.results.published import public_fields

EPISODES, QUESTIONS = range(8), range(10)
STANDING = ["standing", "mine", "--study", "ours", "--out", "out"]


def results(name, right, *, swing=1, lenient=0, questions=QUESTIONS):
    """About so many answers of each episode hold the gold. Its publisher also passed `lenient` more."""
    rows = [
        f"Code {e}-{n}?,{f'It is gold{n}' if n < count else 'Unknown'},{int(n < count + lenient)}\n"
        for e, count in enumerate(right + swing * (e % 2) for e in EPISODES)
        for n in questions
    ]
    Path(f"{name}.csv").write_text("question,prediction,correct\n" + "".join(rows))
    return {"files": [f"{name}.csv"]}


@pytest.fixture
def data():
    """A benchmark on which full context gets half of the answers, and a study of five public runs on it."""
    turns = [" ".join(f"gold{n}" for n in range(5)) + " is the code."]
    rows = [conversation(*((f"Code {e}-{n}?", f"gold{n}") for n in QUESTIONS), turns=turns) for e in EPISODES]
    dataset = locomo_file(*rows)
    trials = {f"alpha-{n}": {"system": "Alpha", "trial": n, **results(f"a{n}", 7 + n)} for n in (1, 2)}
    publishers = {
        "Acme": {"sells": "Alpha", "model": "acme/extractive", "licence": "MIT", "runs": trials},
        "Lab": {
            **{"judge": "locomo", "judge_model": "old", "model": "big", "prompt": "short"},
            "runs": {
                "beta": {"system": "Beta", **results("beta", 1, lenient=3)},
                "gamma": {"system": "Gamma", **results("gamma", 3, swing=3, lenient=1)},
                "plain": {"system": "BM25", "baseline": True, **results("plain", 2, lenient=2)},
            },
        },
    }
    Path("conf/study").mkdir(parents=True)
    study = {"kind": "field", "dataset": dataset, "publishers": publishers}
    Path("conf/study/ours.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return dataset


@pytest.fixture
def mine(memtrial, data):
    memtrial("run", *data, "out=mine").ok()


@pytest.fixture
def paid(memtrial, data, provider):
    """A run under a judge that is paid for, with options of its own. Returns what names its address."""

    def mark(call):
        gold, said = (call.prompt.rpartition(f"\n{n} answer: ")[2].partition("\n")[0] for n in ("Gold", "Generated"))
        return json.dumps({"label": "CORRECT" if gold in said else "WRONG"})

    os.environ["OPENAI_API_KEY"], provider.script = KEY, mark
    address = f"provider.base_url={provider.url}"
    judge = ["judge=strict", "judge.model=gpt-4.1-mini", "judge.repeats=1", "judge.max_tokens=20"]
    memtrial("run", *data, *judge, address, "out=mine").ok()
    provider.calls.clear()
    return address


def table(name):
    lines = Path("out", f"{name}.md").read_text("utf-8").splitlines()
    rows = [[cell.strip(" *") for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|")]
    return {row[0]: dict(zip(rows[0], row, strict=True)) for row in rows[2:]}


def test_it_ranks_the_run_among_the_public_ones_and_says_who_made_each(memtrial, mine):
    shown = memtrial(*STANDING).ok().out
    assert shown.startswith(
        "Under lexical, mine is ahead of plain, beta; is behind Alpha (2 trials); and cannot be told from gamma."
    )
    rows = table("standing")
    assert [(label, row["Score"], row["As published"], row["Answers by"]) for label, row in rows.items()] == [
        ("Alpha (2 trials)", "90.00", "90.00", "Acme (its vendor)"),
        ("mine", "50.00", "\N{EN DASH}", "you"),
        ("gamma", "45.00", "55.00", "Lab"),
        ("plain", "25.00", "45.00", "Lab"),
        ("beta", "15.00", "45.00", "Lab"),
    ]
    assert [rows["plain"][name] for name in ("System", "Model", "Prompt", "Words")] == [
        *("BM25 (baseline)", "big", "short", "1.5")
    ]
    assert rows["Alpha (2 trials)"]["Model"].startswith("extractive \\")  # the mark of the same model
    assert table("differences")["beta"]["Difference"] == "+35.00"
    judges = {label: (row["A - B"], row["Agreement"]) for label, row in table("judges").items()}
    assert judges == {
        "beta": ("-30.00", "70.00"),
        "gamma": ("-10.00", "90.00"),
        "plain": ("-20.00", "80.00"),
        "all": ("-20.00", "80.00"),
    }
    assert read_json("out/standing.json") == {
        "score": 0.5,
        "rank": 2,
        "of": 5,
        "ahead_of": 2,
        "behind": 1,
        "tied_with": 1,
    }
    assert "published by Acme (MIT), Lab (no licence stated). We did not run" in Path("out/methods.md").read_text()
    assert "run_by: Acme" in Path("out/field/alpha-1/config.yaml").read_text()
    assert ">recorded<" not in Path("out/report.html").read_text("utf-8"), "the report names each system"
    memtrial("verify", "out").ok()

    memtrial(*STANDING, "--systems", "beta").ok()
    assert list(table("standing")) == ["mine", "plain", "beta"]
    assert sorted(path.name for path in Path("out/field").glob("[!.]*")) == ["beta", "plain"]


def test_each_distinct_verdict_is_bought_once_from_the_runs_own_judge(memtrial, data, paid, provider):
    answers = {line.rpartition(",")[0] for file in Path().glob("*.csv") for line in file.read_text().splitlines()[1:]}
    assert f"{len(answers)} new calls" in memtrial(*STANDING, paid, "--estimate").ok().out
    assert (provider.calls, Path("out").exists()) == ([], False)

    stopped = memtrial(*STANDING, paid, "budget=0.005", "concurrency=1")
    assert (stopped.status, Path("out/standing.md").exists()) == (3, False)
    assert 0 < len(provider.calls) < len(answers)
    memtrial(*STANDING, paid).ok()
    assert (len(provider.calls), {call.body["model"] for call in provider.calls}) == (len(answers), {"gpt-4.1-mini"})
    assert not Path("out/run").exists(), "its own verdicts stand"

    before = Path("out/SHA256SUMS").read_text()
    shutil.rmtree(os.environ["MEMTRIAL_CACHE"])  # as for a colleague, who has only the folder
    del os.environ["OPENAI_API_KEY"]
    memtrial(*STANDING, paid).ok()
    assert (len(provider.calls), Path("out/SHA256SUMS").read_text()) == (len(answers), before)


def test_the_address_of_a_runs_judge_is_never_taken_from_its_folder(memtrial, paid, provider):
    os.environ["OPENAI_BASE_URL"] = f"{provider.url}/elsewhere"
    memtrial(*STANDING).refused(f"judge.provider.base_url was {provider.url}")
    assert provider.calls == []


def test_a_judge_with_a_prompt_of_its_own_is_not_replaced_by_the_default(memtrial, data, paid, provider):
    Path("own.txt").write_text("{question}\nGold answer: {golden_answer}\nGenerated answer: {generated_answer}")
    own = ["judge.user_prompt.file=own.txt", paid]
    memtrial("run", *data, "judge=strict", "judge.repeats=1", *own, "out=mine").ok()
    memtrial(*STANDING, paid).refused("judge.user_prompt")
    memtrial(*STANDING, *own, "--systems", "beta").ok()
    assert all(call.body["messages"][-1]["content"].startswith("Code") for call in provider.calls)


def test_another_judge_or_a_sample_applies_to_the_run_too(memtrial, mine):
    shown = memtrial(*STANDING, "judge=locomo_f1", "dataset.limit=15", "--systems", "Gamma").ok().out
    assert "on 15 questions (subset" in shown
    assert metrics("out/run")["questions"] == metrics("out/field/gamma")["questions"] == 15
    rows = table("standing")
    assert rows["mine"]["Score"] == f"{100 * metrics('out/run')['score']:.2f}" != "66.67"
    assert rows["gamma"]["As published"] == "60.00"  # four of the first ten, and the next five


def test_a_public_run_that_lacks_many_questions_is_left_out_and_takes_none_from_the_others(memtrial, mine):
    results("beta", 9, questions=range(6))
    result = memtrial(*STANDING, "--systems", "Beta").ok()
    assert "beta is left out: it answers 48 of these 80 questions" in Path("out/standing.md").read_text("utf-8")
    assert ("on 80 questions" in result.out, list(table("standing"))) == (True, ["mine", "plain"])


def test_a_run_may_have_the_name_of_a_public_one(memtrial, mine):
    Path("mine").rename("beta")
    memtrial("standing", "beta", *STANDING[2:], "--systems", "beta").ok()
    assert list(table("standing")) == ["beta (yours)", "plain", "beta"]


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["mine", "--out", "out"], "No public runs are known to have read the data of mine"),
        ([*STANDING[1:], "--systems", "Delta"], "Choose from: Alpha, Beta, Gamma."),
        ([*STANDING[1:], "judge=lexical,locomo_f1"], "one judge"),
        ([*STANDING[1:], "--study", "masbench"], "does not list runs by publisher"),
        ([*STANDING[1:], "--out", "conf"], "is no standing"),
        ([*STANDING[1:], "--out", "."], "holds the run itself"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(memtrial, mine, arguments, phrase):
    memtrial("standing", *arguments).refused(phrase)
    assert not Path("out").exists()


def test_a_run_on_other_questions_is_refused(memtrial, data):
    memtrial("run", "dataset.limit=3", "out=mine").ok()
    memtrial(*STANDING).refused("No public run answers a question of mine")


def test_each_bundled_field_is_of_the_data_that_its_runs_read():
    for study in public_fields().values():
        if study.dataset:
            assert study.field_of == {"sha256": Composer().run(study.dataset).dataset.sha256}
        assert all(study.pins_of(label) for label in study.runs)


@pytest.mark.dvc_scenario
def test_the_manuals_stage_makes_it_an_output_under_dvc(mine):
    stage = (ROOT / "docs/walks/standing.md").read_text("utf-8").partition("```yaml\n")[2].partition("```")[0]
    Path("results/runs").mkdir(parents=True)
    Path("mine").rename("results/runs/mine")
    Path("results/installed.txt").touch()
    Path("dvc.yaml").write_text("stages:\n" + stage.replace("budget=3", "--study ours"))
    os.environ["DVC_NO_ANALYTICS"] = "1"
    shell("dvc", "init", "--no-scm").ok()
    shell("dvc", "repro").ok()
    assert "didn't change" in shell("dvc", "repro").ok().out
    assert '"rank": 2' in shell("dvc", "metrics", "show", "--json").ok().out


@needs_mirror
def test_on_locomo_the_published_scores_are_those_of_the_study(memtrial, mirror):
    memtrial("run", "dataset=locomo", "system=none", "out=mine").ok()
    memtrial("standing", "mine", "--systems", "zep", "--out", "out").ok()
    public = {label: row["As published"] for label, row in table("standing").items() if label != "mine"}
    assert len(public) == 10
    assert public == {n: f"{100 * metrics(ROOT / 'results/locomo-field' / n)['score']:.2f}" for n in public}
    assert (table("judges")["all"]["n"], table("judges")["all"]["B"]) == ("1,540", "82.19")
