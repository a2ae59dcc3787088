"""What `dvc repro` runs again for a user's code or service, under real git and dvc."""

import json
import os
import re
from pathlib import Path

import pytest
from memory_service import Service
from own_code import answers, events, write_agent
from repos import commit, git, start_repository
from support import metrics, shell, sums

pytestmark = pytest.mark.dvc_scenario
MINE = {"dataset": "my_data", "system": "custom", "set": {"system._target_": "mine.Agent", "dataset.limit": 1}}


def repro(*targets):
    """The stages that ran, but for the first, which always does."""
    return set(re.findall(r"Running stage '(.*)'", shell("dvc", "repro", *targets).ok().out)) - {"data"}


def set_params(**sections):
    Path("params.yaml").write_text(json.dumps({"synthetic": {"conversations": 1}, **sections}))


@pytest.fixture(autouse=True)
def study(memtrial):
    memtrial("init", ".").ok()
    start_repository()


def test_a_class_runs_again_for_each_part_of_its_fingerprint_and_for_nothing_else(tmp_path):
    """The library is installed as `pip install -e` does it."""
    (source := tmp_path / "library").mkdir()
    (info := tmp_path / "site-packages/library-1.0.dist-info").mkdir(parents=True)
    (info / "direct_url.json").write_text(json.dumps({"url": source.as_uri(), "dir_info": {"editable": True}}))
    os.environ["PYTHONPATH"] = str(info.parent)
    write_agent("""
        def __init__(self, file): self.file = file
        def query(self, question):
            listed = [file.name for file in Path().glob("*.note")]
            read = [Path(file).read_text() for file in (self.file, "../library/data")]
            return " ".join([*read, os.environ["N"], *listed])
    """)
    for file, text in (("../prompt.txt", "a"), (source / "data", "b"), (".env", "N=c")):
        Path(file).write_text(text)
    other = {"dataset": "my_data", "system": "none"}
    set_params(runs={"a": MINE | {"set": MINE["set"] | {"system.file": "../prompt.txt"}}, "b": other})
    repro("answer")
    commit()
    events()
    Path("outputs").mkdir()
    Path("outputs/ignored.txt").touch()
    assert (repro("answer"), git("status", "--porcelain")) == (set(), "")
    for file, text, expected in (
        (source / "data", "B", "a B c"),
        (".env", "N=C", "a B C"),
        ("../prompt.txt", "A", "A B C"),
        ("new.note", "", "A B C new.note"),
    ):
        Path(file).write_text(text)
        assert repro("answer") - {"compose"} == {"answer@a"}
        assert (answers("results/runs/a"), events()) == ([expected], ["ingest"])


def test_a_new_clone_accepts_what_it_pulls_and_another_model_needs_no_ingestion(tmp_path):
    write_agent("def retrieve(self, question): return self.notes")
    Path(".env").write_text("OPENAI_API_KEY=sk-of-the-author")
    set_params(runs={"a": MINE})
    shell("dvc", "remote", "add", "--default", "store", tmp_path / "remote").ok()
    repro("aggregate@a")
    commit()
    shell("dvc", "push").ok()
    committed, _ = sums("results/runs/a"), events()
    git("clone", "--quiet", ".", tmp_path / "review")
    os.chdir(tmp_path / "review")
    os.environ["MEMTRIAL_CACHE"] = str(tmp_path / "empty")
    shell("dvc", "pull", "--allow-missing").ok()
    assert (repro("aggregate@a"), sums("results/runs/a"), git("status", "--porcelain")) == (set(), committed, "")
    set_params(runs={"a": MINE | {"set": MINE["set"] | {"model.lines": 1}}})
    assert ("answer@a" in repro("answer@a"), events()) == (True, [])


def test_a_service_is_asked_every_time_unless_it_has_a_version():
    with Service() as service:
        entry = {"dataset": "my_data", "system": "http", "set": {"system.url": service.url, "dataset.limit": 2}}
        pinned = entry | {"set": entry["set"] | {"system.version": "7"}}
        set_params(runs={"a": entry, "pinned": pinned}, sweeps={"s": entry})
        repro("aggregate", "sweep")
        commit()
        folders = ("results/runs/a", "results/sweeps/s/runs/run", "results/runs/pinned")
        assert [metrics(folder)["score"] for folder in folders] == [1, 1, 1]
        assert (repro("aggregate", "sweep"), git("status", "--porcelain")) == ({"answer@a", "sweep@s"}, "")
        service.broken = True
        repro("aggregate", "sweep")
        assert [metrics(folder)["score"] for folder in folders] == [0, 0, 1]
        service.broken = False
        repro("--force", "--single-item", "answer@a")
        assert answers("results/runs/a") == answers("results/runs/pinned")


def test_another_model_at_a_local_server_answers_again_and_a_server_that_is_off_changes_nothing(provider):
    def load(name):
        provider.models = [{"id": name}]
        provider.script = lambda call: f"by {name}"
        ran = repro("answer", "sweep")
        return (
            ran,
            answers("results/runs/a"),
            answers(next(Path("results/sweeps/s/runs").glob("*/answers.jsonl")).parent),
        )

    settings = {"dataset.limit": 1, "model.name": "any", "provider.base_url": provider.url}
    entry = {"dataset": "my_data", "system": "none", "model": "chat", "provider": "local", "set": settings}
    set_params(runs={"a": entry}, sweeps={"s": entry | {"system": ["bm25"]}})
    assert load("one.gguf")[1:] == (["by one.gguf"],) * 2
    assert load("two.gguf") == ({"answer@a", "sweep@s"}, ["by two.gguf"], ["by two.gguf"])
    provider.shutdown()
    provider.server_close()
    assert repro("answer", "sweep") == set()
