"""memtrial as a user installs it: outside the checkout, on the oldest and the newest Python that it claims."""

import os
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from own_code import write_agent
from repos import copy_checkout, git
from support import ROOT, metrics, read_json, read_lines, shell

from memtrial.workers.environments import built_from
from memtrial.workers.installers import uv

VERSIONS = ("3.11", "3.13")


def succeed(*arguments):
    done = uv(*arguments)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("memtrial")
    with chdir(folder):
        copy_checkout()
        commit = git("rev-parse", "HEAD").strip()
    succeed("build", folder)  # through the source archive, so that a file which it lacks is missed
    return {"wheel": next(folder.glob("dist/*.whl")).as_uri(), "git": f"git+{folder.as_uri()}@{commit}"}


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, sources, tmp_path_factory):
    """Of module scope, so that it runs before the tests' sandbox cuts off the network."""
    folders = {version: tmp_path_factory.mktemp("environment") for version in VERSIONS}
    # The wheel gets the tested versions, and the git URL whatever a user would get today.
    pinned = ["--constraint", ROOT / "constraints.txt"] if request.param == "wheel" else []
    for version, folder in folders.items():
        succeed("venv", "--python", version, folder)
        succeed("pip", "install", "--python", folder, *pinned, f"memtrial @ {sources[request.param]}")
    return request.param, folders


def test_run_init_and_report_work_offline_and_both_pythons_give_the_same_bytes(installed, sources):
    source, folders = installed
    locks = []
    for version, folder in folders.items():
        Path(version).mkdir()
        with chdir(version):
            locks.append(built_study(folder, version, source, sources))
    # The lock has the hash of every output, the report and its figures included.
    assert locks[0] == locks[1]


def built_study(folder, version, source, sources):
    """Use the memtrial of an environment, and return the lock of a new study."""
    os.environ["PATH"] = os.pathsep.join([str(folder / "bin"), *os.environ["PATH"].split(os.pathsep)[1:]])
    os.environ.pop("PYTHONPATH", None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    assert f"{folder}/lib/python{version}/" in shell("python", "-c", "import memtrial; print(memtrial)").ok().out

    shell("memtrial", "run", "system=bm25", "out=bm25").ok()
    assert metrics("bm25")["score"] == read_json(ROOT / "results/metrics/bm25.json")["score"]
    shell("memtrial", "report", "bm25", "--out", "report.html").ok()
    assert f"{100 * metrics('bm25')['score']:.2f}%" in Path("report.html").read_text("utf-8")

    shell("memtrial", "init", "study").ok()
    os.chdir("study")
    assert f"memtrial @ {sources[source]}\n" in Path("requirements-memtrial.txt").read_text()
    if source == "git":  # the wheel's test covers the controls, which take a third of the time
        Path("params.yaml").write_text("runs: {mine: {dataset: my_data, system: mine}}")
    shell("dvc", "repro").ok()
    assert Path("results/tables/overall.tex").is_file()
    assert f"{100 * metrics('results/runs/mine')['score']:.2f}" in Path("results/report.html").read_text("utf-8")
    return Path("dvc.lock").read_text()


@pytest.fixture(scope="module")
def old_sdk(tmp_path_factory):
    """The pin of LightMem and SimpleMem, which cannot be installed beside memtrial."""
    folder = tmp_path_factory.mktemp("old_sdk")
    (folder / "needs.txt").write_text("openai==2.3.0")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEMTRIAL_SYSTEMS", str(folder))
        built_from(folder / "needs.txt", Path(sys.executable))
    return folder


def test_a_class_on_an_older_sdk_is_metered_question_by_question(memtrial, old_sdk, paid):
    os.environ["MEMTRIAL_SYSTEMS"] = str(old_sdk)
    write_agent("""
        def query(self, question):
            import openai
            openai.OpenAI().chat.completions.create(**request(question))
            return openai.__version__
    """)
    system = ["system=custom", "system._target_=mine.Agent", f"system.requirements={old_sdk / 'needs.txt'}"]
    memtrial("run", *system, "system.concurrency=2", paid[1], "dataset.limit=2", "out=a").ok()
    assert [(row["answer"], row["completion_tokens"]) for row in read_lines("a/answers.jsonl")] == [("2.3.0", 5)] * 2
    assert "openai: 2.3.0" in Path("a/config.yaml").read_text()
