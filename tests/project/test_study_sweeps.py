"""`sweeps` and the other entries of params.yaml. Most tests call the stages as DVC would, and one uses DVC itself."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml
from repos import commit, git, start_repository
from stand_in import error
from support import KEY, ROOT, metrics, read_json, read_lines, shell, sums

from memtrial.project.files import read_params

SMALL = "synthetic: {conversations: 2}\n"
EXP_SHOW = ["exp", "show", "--drop", ".*", "--keep", r"Experiment|(.*:)?(score|cost\.dollars)"]


@pytest.fixture
def build(memtrial):
    """Write params.yaml, run the first two stages and then these, and return the result of the last."""

    def stages(params, *names):
        Path("params.yaml").write_text(SMALL + params)
        *first, last = ("data", "compose", *names)
        for stage in first:
            memtrial("stage", *stage.split()).ok()
        return memtrial("stage", *last.split())

    return stages


def jobs(name):
    return list(read_json(f"results/sweeps/{name}/metrics.json")["score"])


def config(folder):
    return yaml.safe_load(Path(folder, "config.yaml").read_text())


def test_a_sweep_gives_the_runs_of_the_command_line_and_computes_only_new_jobs(build, memtrial):
    entry = "sweeps: {s: {system: [none, bm25], set: {system: {top_k: %s}}}}"
    build(entry % [1], "sweep s").ok()
    said = build(entry % [1, 3], "sweep s").ok().err
    assert "3 jobs, of which 2 did not change" in said
    assert said.count("Output ") == 1
    assert jobs("s") == ["system=none", "system=bm25,system.top_k=1", "system=bm25,system.top_k=3"]
    memtrial("run", "-m", "dataset.conversations=2", "system=none,bm25", "system.top_k=1,3", "out=cli").ok()
    assert [sums(f"results/sweeps/s/runs/{job}") for job in jobs("s")] == [sums(f"cli/{job}") for job in jobs("s")]
    points = [row for row in read_json("results/sweeps/s/plot.json") if row["setting"] == "system.top_k"]
    scores = [round(100 * metrics(f"cli/{job}")["score"], 2) for job in jobs("s")[1:]]
    assert [(row["value"], row["score"]) for row in points] == list(zip("13", scores, strict=True))
    assert "bm25 (top_k=3)" in Path("results/sweeps/s/tables/main.md").read_text("utf-8")

    Path("results/sweeps/s/runs/system=none/answers.jsonl").write_text("")
    assert "of which 1 did not change" in build(entry % [3], "sweep s").ok().err
    assert not Path("results/sweeps/s/runs/system=bm25,system.top_k=1").exists()
    assert "0 changed or lost" in memtrial("verify", "results").ok().out
    assert "is ahead of" in memtrial("compare", "results/sweeps/s").ok().out


def test_cases_give_each_benchmark_its_own_options_and_anchors_share_the_rest(build):
    Path("data").mkdir()
    shutil.copy(ROOT / "examples/questions.csv", "data")
    params = """
shared: &shared {system: [none, bm25], judge: lexical}
sweeps:
  main:
    <<: *shared
    table: {rename: {bm25: BM25, ours: Ours}}
    cases:
      - {dataset: synthetic, judge: locomo_f1}
      - {dataset: file, set: {dataset: {name: ours, path: data/questions.csv}}}
"""
    build(params, "sweep main").ok()
    assert jobs("main") == [f"dataset={d},system={s}" for d in ("synthetic", "ours") for s in ("none", "bm25")]
    judges = [config(f"results/sweeps/main/runs/{job}")["judge"]["name"] for job in jobs("main")]
    assert judges == ["locomo_f1"] * 2 + ["lexical"] * 2
    table = Path("results/sweeps/main/tables/main.md").read_text("utf-8")
    assert table.startswith("Score in percent on synthetic data, judged by locomo_f1; on Ours, judged by lexical.")
    assert re.search(r"synthetic: Score .* Ours: Score.*\| BM25", table, re.S)


def test_a_paid_sweep_is_estimated_resumed_and_replayed_without_a_key_or_a_cache(build, memtrial, provider, tmp_path):
    os.environ["OPENAI_API_KEY"] = KEY
    params = f"sweeps: {{s: {{model: gpt-4o-mini, trial: [0, 1], set: {{provider: {{base_url: '{provider.url}'}}}}}}}}"
    build(params).ok()
    assert json.loads(memtrial("estimate", "--json").ok().out)["calls"] == 56
    provider.script = lambda call: error(400, "strange") if call.number == 40 else None
    stopped = memtrial("stage", "sweep", "s")
    assert (stopped.status, "incomplete: trial=1" in stopped.err) == (3, True)
    provider.reset()
    provider.script = lambda call: None
    memtrial("stage", "sweep", "s").ok()
    assert len(provider.calls) == 1
    before = read_json("results/sweeps/s/metrics.json")
    assert before["cost"]["dollars"] > 0

    for usage in Path("results").rglob("usage.json"):  # which DVC does not carry
        usage.unlink()
    del os.environ["OPENAI_API_KEY"]
    os.environ["MEMTRIAL_CACHE"] = str(tmp_path / "empty")
    assert "of which 0 did not change" in memtrial("stage", "sweep", "s").ok().err
    assert (read_json("results/sweeps/s/metrics.json"), len(provider.calls)) == (before, 1)


@pytest.mark.parametrize(
    ("params", "phrase"),
    [
        ("sweeps: {s: {system: []}}", "empty list"),
        ("sweeps: {s: {system: [bm25, bm26]}}", "no system"),
        ("sweeps: {s: {system: [none, oracle], set: {system: {top_k: 3}}}}", "top_k is not an option"),
        ("sweeps: {s: {cases: {dataset: synthetic}}}", "`cases` is a list"),
        ("sweeps: {s.1: {}}", "letters, digits"),
        ("sweeps: [s]", "is a mapping"),
        ("runs: {a: {system: [none, bm25]}}", "use `sweeps`"),
        ("runs: {1: {}}", "in quotes"),
        ("runs: {a: {system: recorded, set: {system: {path: results/runs/a}}}}", "from each other"),
    ],
)
def test_a_bad_entry_is_named(memtrial, params, phrase):
    Path("params.yaml").write_text(params)
    memtrial("stage", "compose").refused("params.yaml", phrase)


def test_params_are_read_as_dvc_reads_them_but_for_bare_truth_values():
    Path("params.yaml").write_text("runs: {on: {a: 010, b: 12:30, c: off, d: 'off', e: [Yes], system: no}, off: {}}")
    entry = {"a": 10, "b": "12:30", "c": False, "d": "off", "e": [True], "system": "no"}
    assert read_params()["runs"] == {"on": entry, "off": {}}


def test_a_removed_run_is_left_out_and_the_user_is_told_how_to_delete_it(build, memtrial):
    stages = [f"{stage} {name}" for name in "ab" for stage in ("answer", "judge", "aggregate")]
    build("runs: {a: {system: none}, b: {system: bm25}}", *stages).ok()
    assert set(read_json("results/metrics/b.json")["category"]) == set(metrics("results/runs/b")["by_category"])
    shutil.rmtree("results/settings")  # as DVC does before a stage
    assert "rm -r results/runs/b results/metrics/b.json" in build("runs: {a: {system: none}}").ok().err
    assert "b is no longer in params.yaml" in memtrial("tables", "results/runs", "--out", "t").ok().err
    assert "| b " not in Path("t/overall.md").read_text("utf-8")


OWN_CODE = """
from pathlib import Path

def read(name):
    return Path(name.lower()).read_text()  # so that only running it shows which file it reads

class Agent:
    def reset(self): pass
    def ingest(self, context): pass
    def query(self, question):
        with open("../calls.log", "a") as log:
            log.write(".")
        return read("REPLY.TXT")

def grade(question, answer, golds):
    return float(read("MARK.TXT"))

def rows():
    yield {"context": "Ada is here.", "question": "Who is here?", "answer": read("GOLD.TXT")}
"""
OWN_MODEL = """
from memtrial import Model
from memtrial.llm.messages import Outcome
from mine import read

class Reader(Model):
    lines: int

    async def answer(self, question, context, prompt, ask):
        return Outcome("ok", read("REPLY.TXT"))
"""
OWN_ENTRY = {
    **dict.fromkeys(("dataset", "system", "judge"), "custom"),
    "set": {f"{p}._target_": f"mine.{n}" for p, n in (("dataset", "rows"), ("system", "Agent"), ("judge", "grade"))},
}


def write_own_code():
    for name, text in {"mine.py": OWN_CODE, "reply.txt": "Bo", "mark.txt": "1", "gold.txt": "Ada"}.items():
        Path(name).write_text(text)


def outcome(folder):
    (answer,) = read_lines(f"{folder}/answers.jsonl")
    return answer["answer"], answer["golds"], metrics(folder)["score"]


def test_a_job_of_own_code_runs_again_for_a_changed_file_or_for_fresh_and_not_otherwise(build):
    def sweep(**entry):
        return build(f"sweeps: {json.dumps({'s': OWN_ENTRY | entry})}", "sweep s").ok().err

    write_own_code()
    sweep(trial=[0])
    assert "2 jobs, of which 1 did not change" in sweep(trial=[0, 1])
    for name, text, expected in (
        ("reply.txt", "Cy", ("Cy", ["Ada"], 1)),
        ("mark.txt", "0.5", ("Cy", ["Ada"], 0.5)),
        ("gold.txt", "Di", ("Cy", ["Di"], 0.5)),
    ):
        Path(name).write_text(text)
        sweep(trial=[0])
        assert outcome("results/sweeps/s/runs/trial=0") == expected
    calls = Path("../calls.log").read_text()
    assert "of which 1 did not change" in sweep(trial=[0])
    sweep(trial=[0], fresh=True)
    assert Path("../calls.log").read_text() == calls + "."


def test_a_run_whose_answers_are_judged_again_is_built_again_when_its_model_reads_another_file(build):
    write_own_code()
    Path("reader.py").write_text(OWN_MODEL)
    runs = {
        "a": {"system": "none", "set": {"model": {"_target_": "reader.Reader"}}},
        "b": {"system": "recorded", "set": {"system": {"path": "results/runs/a"}}},
    }
    for reply in ("Bo", "Cy"):
        Path("reply.txt").write_text(reply)
        build(f"runs: {json.dumps(runs)}", "answer b").ok()
        assert {row["answer"] for row in read_lines("results/runs/b/answers.jsonl")} == {reply}


@pytest.mark.dvc_scenario
def test_dvc_runs_a_sweep_again_when_a_file_that_its_code_read_changes(memtrial):
    memtrial("init", ".").ok()
    write_own_code()
    Path("params.yaml").write_text(f"{SMALL}sweeps: {json.dumps({'s': OWN_ENTRY})}")
    shell("dvc", "repro", "sweep@s").ok()  # which leaves out the compose stage
    assert "Running stage 'sweep@s'" not in shell("dvc", "repro", "sweep@s").ok().out
    Path("reply.txt").write_text("Cy")
    Path("mark.txt").write_text("0.5")
    shell("dvc", "repro", "sweep@s").ok()
    assert outcome("results/sweeps/s/runs/run") == ("Cy", ["Ada"], 0.5)


def test_a_study_from_before_sweeps_is_told_which_stage_to_add(memtrial):
    pipeline = (ROOT / "tests/released/d4c7f24/study/dvc.yaml.in").read_text()
    Path("dvc.yaml").write_text(pipeline)
    Path("params.yaml").write_text(SMALL + "runs: {a: {}}\nsweeps: {s: {}}")
    stage = memtrial("stage", "data").ok().err.split("\n\n")[1]
    Path("dvc.yaml").write_text(pipeline.replace("stages:\n", f"stages:\n{stage}\n"))
    added = yaml.safe_load(Path("dvc.yaml").read_text())["stages"]["sweep"]["do"]
    assert added["deps"] == ["requirements-memtrial.txt", "conf", "data"]
    assert memtrial("stage", "data").ok().err == ""


@pytest.mark.dvc_scenario
def test_under_dvc_sweeps_are_versioned_recorded_runs_wait_and_an_upgrade_reruns(memtrial, tmp_path):
    def repro(*targets, **options):
        return set(re.findall(r"Running stage '(.*)'", shell("dvc", "repro", *targets, **options).ok().out))

    memtrial("init", ".").ok()
    start_repository()
    params = f"""{SMALL}runs:
  on: {{system: recorded, judge: locomo_f1, set: {{system: {{path: results/runs/off}}}}}}
  off: {{system: bm25}}
sweeps:
  s: {{system: bm25, set: {{system: {{top_k: [1]}}}}}}
"""
    Path("params.yaml").write_text(params)
    repro()
    answers = [[row["answer"] for row in read_lines(f"results/runs/{name}/answers.jsonl")] for name in ("on", "off")]
    assert answers[0] == answers[1]
    commit()
    assert not [name for name in git("ls-files").split() if name.startswith("results/sweeps/s/runs")]

    Path("params.yaml").write_text(params.replace("[1]", "[1, 5]"))
    assert repro() == {"data", "compose", "sweep@s"}
    assert "score.system.top_k=5" in shell("dvc", "metrics", "diff").ok().out
    drawn = json.loads(shell("dvc", "plots", "show", "--json").ok().out)["data"]["results/sweeps/s/plot.json"][0]
    assert [row["value"] for row in drawn["content"]["data"]["values"]] == ["1", "5"]
    assert EXP_SHOW[-1] in (ROOT / "docs/reference/pipeline.md").read_text("utf-8")
    heading = shell("dvc", *EXP_SHOW, "--csv").ok().out.splitlines()[0]
    assert (len(heading.split(",")), heading.count("score")) == (8, 4), heading
    job = "results/sweeps/s/runs/system.top_k={}"
    memtrial("compare", job.format(5), f"HEAD:{job.format(1)}").ok()

    for name in ("src", "conf"):
        shutil.copytree(ROOT / name, tmp_path / "newer" / name, ignore=shutil.ignore_patterns("__pycache__"))
    newer = os.environ | {"PYTHONPATH": str(tmp_path / "newer/src")}
    assert repro("sweep@s", env=newer) == {"data"}
    with (tmp_path / "newer/src/memtrial/systems/bm25.py").open("a") as source:
        source.write("# Changed.\n")
    assert "of which 0 did not change" in shell("dvc", "repro", "sweep@s", env=newer).ok().err
