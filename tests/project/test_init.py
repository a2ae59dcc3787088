"""memtrial init, under real git and dvc."""

import importlib.metadata
import json
import os
from pathlib import Path

import pytest
import yaml
from reports import embedded
from repos import commit, git
from support import MEMTRIAL, ROOT, metrics, shell

from memtrial.project.init import WORKFLOW


def contents(folder="."):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.dvc_scenario
def test_a_new_study_runs_at_once_and_commits_only_small_files(memtrial):
    assert "warning" not in memtrial("init", "my study").ok().err
    os.chdir("my study")
    Path("params.yaml").write_text("runs: {mine: {dataset: my_data, system: mine}}")
    shell("dvc", "repro").ok()
    assert "mine" in Path("results/tables/overall.md").read_text("utf-8")
    assert "On my_data, mine scores" in Path("results/report.html").read_text("utf-8")
    assert metrics("results/runs/mine")["by_category"]["fact"]["score"] == 1
    commit()
    assert not [name for name in git("ls-files").split() if name.endswith((".jsonl", ".html", "usage.json"))]

    agent = Path("example_agent.py")
    agent.write_text(agent.read_text().replace("if self.prefer_recent", "if True"))
    shell("dvc", "repro", "aggregate@mine").ok()
    before = "HEAD:results/runs/mine"
    memtrial("report", "results/runs/mine", before, "--baseline", before, "--out", "outputs/change.html").ok()
    assert embedded("outputs/change.html")["runs"] == ["mine", "HEAD:mine"]
    assert "+41.67" in Path("outputs/change.html").read_text("utf-8")


def test_an_existing_repository_keeps_every_byte(memtrial):
    git("init", "--quiet")
    for name in (".gitignore", "agent.py", "requirements.txt", "conf/config.yaml", "data/mine.csv", "results/old.txt"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(b"*.lock\n")
    commit()
    before = contents()
    said = memtrial("init", ".").ok().err
    assert before.items() <= contents().items()
    assert all(words in said for words in ("Kept your own .gitignore", "git ignores dvc.lock", "not ignore .env"))
    assert said.index("dvc repro") < said.index("Until then `dvc repro` fails")
    before = contents()
    memtrial("init", ".").refused("is a study already", "Nothing was changed")
    assert contents() == before


@pytest.mark.dvc_scenario
def test_a_subfolder_joins_the_repository_unless_that_ignores_it(memtrial):
    git("init", "--quiet")
    Path(".gitignore").write_text("/outputs/\n*.lock\n*.csv\n")
    said = memtrial("init", "evals/memory").ok().err
    assert ("Move" in said, "git ignores" in said) == (True, False)
    workflow = yaml.safe_load(("evals/memory" / WORKFLOW).read_text())
    assert workflow["defaults"]["run"]["working-directory"] == "evals/memory"
    assert "evals/memory/results/report.html" in str(workflow)
    shell("dvc", "repro", "aggregate@mine", cwd="evals/memory").ok()
    commit()
    shell(*MEMTRIAL, "compare", "results/runs/mine", "HEAD:results/runs/mine", cwd="evals/memory").ok()
    memtrial("init", "outputs/trial").ok()
    assert (Path("evals/memory/.git").exists(), Path("outputs/trial/.git").exists()) == (False, True)


@pytest.mark.parametrize(
    "name", ["there", "there/dvc.yaml", "there/params.yaml", "there/conf", "there/results/tables/own.md"]
)
def test_a_file_in_the_way_is_named_and_nothing_is_written(memtrial, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(b"mine")
    memtrial("init", "there").refused(name.removeprefix("there/").removesuffix("/own.md"))
    assert contents() == {Path(name): b"mine"}


@pytest.mark.parametrize(
    ("origin", "wanted"),
    [
        (
            {"url": "https://example.org/m", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "git+https://example.org/m@abc",
        ),
        (None, None),
    ],
)
def test_the_requirements_name_where_this_copy_came_from(memtrial, monkeypatch, origin, wanted):
    installed = Path("site/memtrial-0.dist-info").absolute()
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: memtrial\nVersion: 0\n")
    (installed / "direct_url.json").write_text(json.dumps(origin) if origin else "")
    monkeypatch.syspath_prepend(installed.parent)
    assert importlib.metadata.version("memtrial") == "0"
    memtrial("init", "study").ok()
    lines = Path("study/requirements-memtrial.txt").read_text().splitlines()
    assert [line for line in lines if not line.startswith("#")] == ([f"memtrial @ {wanted}"] if wanted else [])


def test_its_pipeline_is_the_projects_own(memtrial):
    memtrial("init", ".").ok()
    ours = yaml.safe_load((ROOT / "dvc.yaml").read_text().replace("src/memtrial/project/starter/", ""))
    for stage in (stage.get("do", stage) for stage in ours["stages"].values()):
        # A study has the installed package in place of src/, and its conf/ holds only what it adds.
        own = ["conf" if dep.startswith("conf") else dep for dep in stage.get("deps", ()) if not dep.startswith("src/")]
        stage["deps"] = ["results/installed.txt", *dict.fromkeys(own)]
    ours["stages"] = {name: stage for name, stage in ours["stages"].items() if "the pins" not in str(stage)}
    theirs = yaml.safe_load(Path("dvc.yaml").read_text())
    # A study's first stage also writes results/installed.txt, and always runs.
    assert ours["stages"].pop("data")["outs"][0] in theirs["stages"].pop("data")["outs"]
    assert theirs == ours


def test_git_leaves_the_line_ends_of_hashed_files_alone(memtrial, tmp_path):
    memtrial("init", "new").ok()
    Path("old").mkdir()
    Path("old/theirs.txt").write_bytes(b"a\n")
    memtrial("init", "old").ok()
    for study, converted in (("new", []), ("old", ["theirs.txt"])):
        os.chdir(tmp_path / "work" / study)
        commit()
        git("clone", "--quiet", "--config", "core.autocrlf=true", ".", clone := tmp_path / study)
        changed = [name for name in git("ls-files").split() if Path(name).read_bytes() != (clone / name).read_bytes()]
        parsed = (".", "dvc.yaml", "params.yaml") if converted else ()  # DVC hashes none of these
        assert [name for name in changed if not name.startswith(parsed)] == converted
