"""memtrial as a user installs it: outside the checkout, on the oldest and the newest Python that it claims."""

import os
from contextlib import chdir
from pathlib import Path

import pytest
from repos import copy_checkout, git
from support import ROOT, metrics, read_json, shell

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
