"""`race=RUN`, from the command line."""

import json
import os
import shutil
from pathlib import Path

import pytest
from own_code import events, write_agent, write_module
from stand_in import error
from support import conversation, locomo_file, metrics, read_json, read_lines, sums

CUSTOM = ["system=custom", "system._target_=mine.Agent"]


def ids(folder):
    return [answer["id"] for answer in read_lines(f"{folder}/answers.jsonl")]


@pytest.fixture
def stopped(shared_run, memtrial):
    shared_run("system=bm25", "out=base")
    return memtrial("run", "system=none", "race=base", "out=a").ok()


def test_a_race_stops_and_its_folder_holds_just_what_counts(memtrial, stopped):
    race = metrics("a")["race"]
    assert (race["decision"], race["questions"], race["asked"]) == ("behind", 168, len(ids("a")))
    assert race["asked"] < 60
    assert f"a is behind base, after {race['asked']} of 168 questions" in stopped.out
    assert "about this benchmark's questions" in stopped.out
    assert f"The race saved {168 - race['asked']} questions" in stopped.err
    assert not Path("a/eval_results.json").exists()
    memtrial("verify", "a").ok()
    raced = read_lines("a/answers.jsonl")
    memtrial("run", "system=none", "out=a").ok()
    assert ("race" in metrics("a"), Path("a/.replaced").exists()) == (False, False)
    assert raced == [answer for answer in read_lines("a/answers.jsonl") if answer in raced]


def test_a_stopped_race_is_labelled_everywhere_and_is_no_score(memtrial, stopped):
    mark = f"race stopped at {len(ids('a'))} of 168"
    assert mark in stopped.out
    for command in (["compare", "a", "base"], ["audit", "a"], ["diagnose", "a"]):
        assert mark in memtrial(*command).ok().out
    memtrial("tables", "a", "base", "--rows", "system", "--out", "tables").ok()
    (row,) = [line for line in Path("tables/main.md").read_text().splitlines() if line.startswith("| none")]
    assert ("race: behind" in row, any(map(str.isdigit, row))) == (True, False)
    assert mark in Path("tables/overall.md").read_text()
    memtrial("report", "a", "base", "--out", "report.html").ok()
    assert mark in Path("report.html").read_text()
    for gate in (["--min-score", "0"], ["--fail-if-worse", "--allow-different"]):
        memtrial("compare", "base", "a", *gate).refused("a is a race that stopped early")
    for command in (
        ["run", "race=a"],
        ["standing", "a", "--out", "s"],
        ["export", "a", "--format=masbench", "--out=m"],
    ):
        memtrial(*command).refused("stopped early")
    assert "subset" in memtrial("run", "system=recorded", "system.path=a", "out=again").ok().out


def test_a_race_to_the_end_is_the_whole_run(memtrial, stopped):
    memtrial("run", "system=bm25", "race=base", "out=b").ok()
    assert metrics("b")["race"] == {"against": "base", "decision": "tied", "asked": 168, "questions": 168}
    for name in ("answers.jsonl", "contexts.jsonl", "scores.jsonl"):
        assert Path("b", name).read_bytes() == Path("base", name).read_bytes()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("dataset.sample=50", "168 questions and this run has 50"),
        ("dataset.seed=1", "are the same"),
        ("judge=locomo_f1", "differs from this run in judge"),
        ("shards=2", "leave out shards"),
        ("race=nowhere", "nowhere is not a run folder"),
    ],
)
def test_a_race_needs_the_same_questions_and_judge(memtrial, shared_run, setting, cause):
    shared_run("system=bm25", "out=base")
    memtrial("run", "race=base", setting).refused(cause)


@pytest.fixture
def losing(memtrial, provider, judged):
    """Settings that lose to `base` on every question that it passed."""

    def script(call):
        if call.judging:
            return json.dumps({"label": "WRONG"}) if "Said: No" in call.prompt else None
        return f"No {call.question}" if call.body["model"] == "gpt-4o" else None

    run = ["run", *judged, "dataset.conversations=4", "system=bm25", "judge.repeats=2"]
    memtrial(*run, "out=base").ok()
    provider.reset()
    provider.script = script
    return [*run, "model.name=gpt-4o", "out=a"]


def test_nothing_is_bought_past_the_stop_at_any_concurrency_and_the_rest_replays_it(memtrial, provider, losing):
    found = []
    for concurrency in (1, 64):
        shutil.rmtree(os.environ["MEMTRIAL_CACHE"])
        provider.calls.clear()
        assert "or about $" in memtrial(*losing, "race=base", f"concurrency={concurrency}").ok().err
        asked = metrics("a")["race"]["asked"]
        assert (len(provider.answers), len(provider.verdicts)) == (asked, 2 * asked)
        found.append(sums("a"))
    assert (found[0], asked < 56) == (found[1], True)
    memtrial(*losing).ok()
    assert len(provider.answers) == 56


def test_a_race_that_runs_out_of_credit_decides_nothing_and_resumes(memtrial, provider, losing):
    script = provider.script
    provider.script = lambda call: error(429, "insufficient_quota") if call.number > 5 else script(call)
    assert (memtrial(*losing, "race=base").status, metrics("a")["race"]["decision"]) == (3, None)
    provider.script = script
    memtrial(*losing, "race=base").ok()
    assert metrics("a")["race"]["decision"] == "behind"


@pytest.mark.parametrize(("episodes", "questions", "workers"), [(60, 1, 1), (60, 1, 3), (3, 20, 1)])
def test_an_episode_is_ingested_once_and_only_if_it_is_asked_about(memtrial, episodes, questions, workers):
    rows = [
        conversation(*((f"Who is {n}?", "Mochi") for n in range(questions)), turns=[f"Talk {episode}: Mochi."])
        for episode in range(episodes)
    ]
    data = locomo_file(*rows)
    write_agent("def query(self, question): return 'Mochi'")
    memtrial("run", *data, *CUSTOM, "out=base").ok()
    write_agent(
        "def ingest(self, context): note(context.split('Talk')[-1][:4])\ndef query(self, question): return 'Bo'"
    )
    events()
    memtrial("run", *data, *CUSTOM, "race=base", "out=a", f"system.workers={workers}").ok()
    ingested = [event for event in events() if ":" in event and event.strip()[0].isdigit()]
    assert len(ingested) == len(set(ingested)) == metrics("a")["episodes"]
    assert metrics("a")["race"]["asked"] < 20


def test_questions_that_are_judged_together_are_drawn_and_traced_together(memtrial, provider, paid):
    write_module("""
        from openai import OpenAI
        from memtrial import Judge
        from memtrial.llm.messages import Outcome
        class Pairs(Judge):
            def batches(self, answers): return [answers[at : at + 2] for at in range(0, len(answers), 2)]
            async def score(self, answer, repeat, ask): return Outcome("ok", float(answer.answer != "Unknown"))
            async def score_batch(self, answers, repeat, ask):
                OpenAI().chat.completions.create(**request(str([(each.id, each.answer) for each in answers])))
                return await super().score_batch(answers, repeat, ask)
    """)
    run = ["run", *paid[1:], "dataset.conversations=4", "judge=custom", "judge._target_=mine.Pairs"]
    memtrial(*run, "system=bm25", "out=base").ok()
    provider.reset()
    memtrial(*run, "system=none", "race=base", "out=a").ok()
    assert 2 * len(provider.calls) == len(ids("a")) < 56
    first, second = (json.loads(memtrial("trace", "a", id, "--json").ok().out)["calls"] for id in ids("a")[:2])
    assert first == second != []
    memtrial(*run, "system=none", "out=a").ok()
    assert len(provider.calls) == 28


def test_each_job_of_a_sweep_races(memtrial, stopped):
    memtrial("run", "-m", "system=none,bm25", "race=base", "out=sweep").ok()
    assert [metrics(f"sweep/system={name}")["race"]["decision"] for name in ("none", "bm25")] == ["behind", "tied"]


def test_a_sweep_of_a_study_races_one_of_its_runs(memtrial):
    def study(**params):
        Path("params.yaml").write_text(json.dumps({"runs": {"base": {"system": "bm25"}}} | params))

    study(sweeps={"s": {"system": ["none", "bm25"], "race": "results/runs/base"}})
    for stage in (["data"], ["compose"], ["sweep", "s"]):
        memtrial("stage", *stage).ok()
    headline = read_json("results/sweeps/s/metrics.json")
    assert headline["race"] == {"system=none": "behind", "system=bm25": "tied"}
    assert [score is None for score in headline["score"].values()] == [True, False]
    study(sweeps={"s": {"system": ["none"], "race": "HEAD:results/runs/base"}})
    memtrial("stage", "compose").refused("race must name an entry of `runs`")
    study(runs={"a": {"race": "results/runs/base"}})
    memtrial("stage", "compose").refused("List it under `sweeps`")
