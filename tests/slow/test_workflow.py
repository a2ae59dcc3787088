"""The CI workflow that memtrial init writes."""

import json
import os
import shutil
import threading
from contextlib import chdir
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml
from repos import commit, git
from support import shell

from memtrial.project.init import WORKFLOW


def run_workflow(base, scratch):
    """Run its shell steps as GitHub would, with a gh that keeps the comment. Returns the last result."""
    scratch.mkdir()
    (scratch / "gh").write_text(f'#!/bin/sh\ncp "$5" "{scratch}/posted"\n')
    (scratch / "gh").chmod(0o755)
    workflow = yaml.safe_load(WORKFLOW.read_text())
    variables = os.environ | workflow["env"] | {"PATH": f"{scratch}{os.pathsep}{os.environ['PATH']}"}
    variables |= {name: str(scratch / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    variables["RUNNER_TEMP"] = str(scratch)
    (scratch / "GITHUB_OUTPUT").touch()
    known = {"github.event.pull_request.base.sha": base, "github.event.pull_request.number": "1", "github.token": "-"}
    for step in (step for step in workflow["jobs"]["study"]["steps"] if step.get("name", "Install") != "Install"):
        if "if" in step and not known[step["if"]]:
            continue
        own = {name: known[value.strip("${ }")] for name, value in step.get("env", {}).items()}
        if (result := shell("bash", "-eo", "pipefail", "-c", step["run"], env=variables | own)).status:
            break
        known["steps.base.outputs.commit"] = (scratch / "GITHUB_OUTPUT").read_text().strip().removeprefix("commit=")
    return result


def on_a_runner(base, folder):
    """Run the workflow on a fresh clone, with an empty cache."""
    folder.mkdir()
    git("clone", "--quiet", ".", folder / "clone")
    os.environ["MEMTRIAL_CACHE"] = str(folder / "cache")
    with chdir(folder / "clone"):
        return run_workflow(base, folder / "job")


def head():
    return git("rev-parse", "HEAD").strip()


def test_it_posts_the_diff_and_fails_on_a_drop_only(memtrial, tmp_path):
    memtrial("init", "my study").ok()
    os.chdir("my study")
    Path("params.yaml").write_text("runs: {mine: {dataset: my_data, system: mine}}")
    system = Path("conf/system/mine.yaml")
    worse = system.read_text()
    system.write_text(worse.replace("prefer_recent: false", "prefer_recent: true"))
    shell("dvc", "repro").ok()
    commit()
    base = head()
    system.write_text(worse)
    commit()
    checked = on_a_runner(base, tmp_path / "first")
    assert (checked.status, "significantly worse" in checked.err) == (1, True), checked
    assert "| results/metrics/mine.json | score " in (tmp_path / "first/job/posted").read_text()

    shell("dvc", "repro").ok()
    commit()
    base = head()
    system.write_text(worse.replace("prefer_recent: false", "prefer_recent: true"))
    commit()
    assert "is ahead of" in on_a_runner(base, tmp_path / "second").ok().out


class Service(BaseHTTPRequestHandler):
    """A memory service that gives back all that it was told, until it breaks."""

    def do_POST(self):
        body, held = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.held
        if self.path == "/reset":
            held.clear()
        held += [turn["text"] for turn in body.get("turns", ())]
        found = ["Nothing to see."] if self.server.broken else held
        reply = json.dumps({"memories": found} if self.path == "/retrieve" else {}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.held, server.broken = [], False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_service_that_breaks_never_passes(memtrial, service, tmp_path):
    memtrial("init", "study").ok()
    os.chdir("study")
    settings = {"system": {"url": f"http://127.0.0.1:{service.server_port}", "top_k": 100}}
    run = {"dataset": "my_data", "system": "http", "set": settings}
    Path("params.yaml").write_text(yaml.safe_dump({"runs": {"mine": run}}))
    shell("dvc", "repro").ok()
    commit()
    service.broken = True
    checked = on_a_runner(head(), tmp_path / "no remote")
    assert (checked.status, "::error::The base no longer gives" in checked.out) == (1, True), checked

    shell("dvc", "remote", "add", "--default", "store", tmp_path / "store").ok()
    shell("dvc", "push").ok()
    commit()
    checked = on_a_runner(head(), tmp_path / "remote")
    assert (checked.status, "significantly worse" in checked.err) == (1, True), checked


def test_with_no_committed_results_only_the_change_that_brings_them_passes(memtrial):
    memtrial("init", ".").ok()
    commit()
    workflow = yaml.safe_load(WORKFLOW.read_text())
    (step,) = [step for step in workflow["jobs"]["study"]["steps"] if step.get("id") == "base"]
    variables = os.environ | workflow["env"] | {"BASE": head()}
    refused = shell("bash", "-eo", "pipefail", "-c", step["run"], env=variables)
    assert (refused.status, "::error::No results" in refused.out) == (1, True)
    memtrial("run", "dataset.limit=1", "out=results/runs/mine").ok()
    commit()
    assert "::warning::" in shell("bash", "-eo", "pipefail", "-c", step["run"], env=variables).ok().out


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on PATH")
def test_actionlint_accepts_the_workflow(memtrial):
    memtrial("init", ".").ok()
    shell("actionlint", WORKFLOW).ok()
