"""What a run's config.yaml and usage.json give to tables, to exports and to a run that judges it again."""

from pathlib import Path

import pytest
import yaml
from support import bench_file, episode, read_json

from memtrial.io.files import write_json
from memtrial.report.build import build_report
from memtrial.results.run_folder import RunFolder, find_runs
from memtrial.results.settings import flat_settings
from memtrial.tables.build import build_tables
from memtrial.tables.methods import methods

SMALL = ("dataset.conversations=2", "system=bm25")


def test_a_secret_that_the_first_release_recorded_is_copied_nowhere(memtrial, shared_run):
    for name in ("a", "b"):
        shared_run(*SMALL, f"out={name}")
        config = yaml.safe_load(Path(name, "config.yaml").read_text())
        options = {"api_key": f"sk-private-{name}", "depth": name}
        config["system"] = {"name": "custom", "_target_": "mine.Agent", "method": "retrieve", "options": options}
        RunFolder(Path(name)).write_config(config)
        RunFolder(Path(name)).seal()
    shown = memtrial("compare", "a", "b").ok().out
    memtrial("run", "system=recorded", "system.path=a", "out=again").ok()
    for text in (shown, Path("again/config.yaml").read_text()):
        assert ("depth" in text, "sk-private" in text) == (True, False)


@pytest.mark.parametrize("key", ["prompt.key", "judge.user_prompt.key", "judge.prompts.general.key"])
def test_the_key_of_a_pinned_prompt_is_a_setting_and_no_secret(key):
    settings = "memos"
    for step in reversed(key.split(".")):
        settings = {step: settings}
    assert flat_settings(settings | {"model": {"extra_body": {"key": "sk-private"}}}) == {key: "memos"}


def test_answers_that_are_judged_again_keep_their_kind_and_their_trials(memtrial):
    memtrial("run", "-m", *SMALL, "system.top_k=2,5", "trial=0,1", "out=runs").ok()
    for run in find_runs([Path("runs")]):
        memtrial("run", "system=recorded", f"system.path={run.path}", f"out=again/{run.label}").ok()
    again = find_runs([Path("again")])
    assert {row[1] for row in build_tables(again, ["run", "kind"])["overall"].rows} == {"retrieves"}
    assert "Up to 2 trials" in methods(again, with_cost=False)[0]
    (chart,) = (chart for chart in build_report(again, questions=False).charts if chart.name == "sweep")
    assert [row[-1] for row in chart.tables[0].rows] == ["2", "2"]


def test_masbench_has_no_time_for_an_episode_whose_calls_were_replayed(memtrial):
    dataset = bench_file(*(episode(f"eventqa_{n}", ("What is green?", "The sky")) for n in (1, 2)))
    memtrial("run", *dataset, "out=run").ok()
    times = {
        "Accurate_Retrieval_1": {"ingest_seconds": None, "query_seconds": 1},
        "Accurate_Retrieval_2": {"ingest_seconds": 2, "query_seconds": 1},
    }
    write_json(Path("run/usage.json"), {"system": {"episodes": times}})
    memtrial("export", "run", "--format", "masbench", "--out", "out.json").ok()
    written = read_json("out.json")
    assert ([row["session_time_sec"] for row in written["results"]], written["total_runtime_sec"]) == ([None, 3], None)
